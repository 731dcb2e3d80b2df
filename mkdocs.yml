site_name: multiquark
site_description: Bound states and resonances of two to six quarks in constituent quark models
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from the network.

nav:
  - Overview: index.md
  - Using it:
      - Tutorial: tutorial.md
      - Commands and results: usage.md
      - Scans and clusters: scans.md
      - Resonances: resonances.md
      - Scattering: scattering.md
      - Stored runs: runs.md
      - Models: models.md
      - Python reference: python.md
  - The physics:
      - Conventions: conventions.md
      - Method: method.md
      - The S matrix: smatrix.md
      - Results: results.md
      - Validation: validation.md
      - The papers' methods: papers.md
  - The code:
      - Performance: performance.md
      - Architecture and development: development.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
            separate_signature: true
