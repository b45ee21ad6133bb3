# The manual as a site. scripts/site gathers its sources, and the reference and the demos, in docs_dir.
site_name: Gimbal
docs_dir: build/manual/source
site_dir: build/site
use_directory_urls: false
strict: true
validation:
  links: {anchors: warn, absolute_links: warn, unrecognized_links: warn}
  # The demos are left out of a build of the manual alone. A misspelt page still shows, as one that is omitted.
  nav: {omitted_files: warn, not_found: ignore}
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
nav:
  - Gimbal: README.md
  - Gallery: docs/gallery.md
  - Live demos: demos/index.html
  - Reference: reference/annotated.html
  - Begin: [docs/tutorial.md, docs/installing.md, docs/moving-over.md]
  - Show an engine: [docs/sandbox.md, docs/physics-links.md, docs/rendering.md, docs/models.md, docs/web.md]
  - Debug it: [docs/finding-bugs.md, docs/recordings.md, docs/debugging.md]
  - Use the GPU: [docs/hal.md, docs/kernels.md, docs/compute.md, docs/graphics.md, docs/backends.md]
  - Add water and cloth: [docs/particles.md, docs/cloth.md, docs/colliders.md, docs/surfaces.md]
  - Train: [docs/robots.md, docs/mujoco.md, docs/reinforcement.md, docs/learning.md, docs/networks.md]
  - Measure: [docs/speed.md, docs/benchmarks.md]
  - Work on Gimbal: [docs/architecture.md, CONTRIBUTING.md, docs/porting.md, docs/interface.md]
