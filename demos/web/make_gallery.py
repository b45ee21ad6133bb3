"""usage: make_gallery.py ROOT SITE SOURCE...

Writes the site's front page, with a card for each demo that the sources register.
"""

import html
import re
import sys
from pathlib import Path

from PIL import Image

REGISTRATION = re.compile(r'sandbox::Demo \w+\{\s*"([^"]+)",\s*"([^"]+)"')
CARD = """<a href="demo.html?demo={name}">
  <img src="gallery/{name}.webp" alt="" loading="lazy"><b>{name}</b><span>{summary}</span>
</a>
"""


def main() -> None:
    root, site = map(Path, sys.argv[1:3])
    sources = [root / "demos" / name for name in sys.argv[3:] if name.endswith(".cpp")]
    demos = sorted(demo for source in sources if source.exists() for demo in REGISTRATION.findall(source.read_text()))

    (site / "gallery").mkdir(parents=True, exist_ok=True)
    for name, _ in demos:
        picture = Image.open(root / "docs" / "gallery" / f"{name}.jpg")
        picture.thumbnail((512, 288))
        picture.save(site / "gallery" / f"{name}.webp", quality=75)

    cards = "".join(CARD.format(name=html.escape(name), summary=html.escape(summary)) for name, summary in demos)
    page = (Path(__file__).parent / "gallery.html").read_text()
    (site / "index.html").write_text(page.replace("<!-- cards -->", cards))


if __name__ == "__main__":
    main()
