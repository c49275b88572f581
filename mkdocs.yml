site_name: shortlaw
strict: true
# So that the built pages open from a folder, with no server.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false # It would load from another host.
extra_css: [site.css]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions:
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [engine]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            show_signature_annotations: true
            separate_signature: true
            inherited_members: true
            members_order: source
            filters: ["!^_"]
nav:
  - index.md
  - Jobs: [column.md, regression.md, series.md, sequences.md, joint.md]
  - Studying complexity: [complexity.md, experiments.md, information.md, tables.md]
  - Reference: [commands.md, api.md, data.md, results.md, runs.md, encoding.md, language.md, code.md, law.md]
  - Going deeper: [how-it-works.md, benchmarks.md, architecture.md]
