"""usage: check_wgsl.py FOLDER. Fails if Chromium has an error or a warning for any WGSL file there."""

import sys
from pathlib import Path

from chromium import chromium, serving

COMPILE = """async (code) => {
  window.device ??= await (await navigator.gpu.requestAdapter()).requestDevice();
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  return messages.map((each) => `${each.lineNum}: ${each.type}: ${each.message}`);
}"""

folder = Path(sys.argv[1])
files = sorted(folder.glob("*.wgsl"))
with chromium() as browser, serving(folder) as address:
    page = browser.new_page()
    page.goto(address)
    assert page.evaluate(COMPILE, "fn broken() { let x: u32 = 1.5; }"), "Chromium takes anything"
    faults = [f"{file.name}:{message}" for file in files for message in page.evaluate(COMPILE, file.read_text())]

print(*faults, f"{len(files)} files, {len(faults)} messages", sep="\n")
sys.exit(1 if faults or len(files) < 100 else 0)
