"""usage: follow_tutorial.py TUTORIAL.md EXAMPLE_FOLDER

Does what the tutorial says in the current folder, with no display and with Gimbal installed in ~/gimbal. What it leaves
must be the example.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"([^\n]*)\n+```(\w+)\n(.*?)```", re.DOTALL)


def run(commands):
    output = ""
    for command in commands.splitlines():
        print("$", command, flush=True)
        if command.startswith("cd "):
            os.chdir(command[3:])
            continue
        done = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == 0, done.stdout
        assert ('"fault"' in done.stdout) == ("--record before" in command), done.stdout
        output += done.stdout
    return output


def main():
    tutorial, example = (Path(argument).resolve() for argument in sys.argv[1:])
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(variable, None)

    output = ""
    for lead, language, text in BLOCK.findall(tutorial.read_text()):
        if order := re.search(r"(Save this as|Add this to|Change this in) `(.+)`:$", lead):
            verb, file = order[1], Path(order[2])
            if verb == "Change this in":
                old, new = (line[1:] for line in text.splitlines())
                assert old in file.read_text()
                text = file.read_text().replace(old, new)
            file.write_text(file.read_text() + "\n" + text if verb == "Add this to" else text)
        elif language == "text":
            assert text.strip() in output, output
        elif "not followed by the tests" not in lead:
            assert language == "sh", f"nothing says what to do with:\n{text}"
            output = run(text)

    for file in example.iterdir():
        assert Path(file.name).read_text() == file.read_text(), f"{file.name} is not the example's"


if __name__ == "__main__":
    main()
