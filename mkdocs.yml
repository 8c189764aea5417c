site_name: Aggregation Hub
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
# MkDocs does not rewrite the paths in <img> tags, so each page must stay in its source's folder.
use_directory_urls: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
nav:
  - Home: index.md
  - Guides:
      - installing.md
      - files.md
      - label-studio.md
      - report.md
      - review.md
      - methods.md
      - kinds.md
      - grouping.md
      - content.md
      - models.md
      - export.md
      - python.md
      - spec.md
      - scheduling.md
      - watching.md
      - object-storage.md
      - cluster.md
      - plugins.md
      - new-kinds.md
  - Reference:
      - reference/commands.md
      - reference/exit-statuses.md
      - reference/layouts.md
      - reference/reading.md
      - reference/kinds.md
      - reference/results.md
      - reference/report.md
      - reference/export-formats.md
      - reference/label-studio.md
      - reference/controls.md
      - reference/spec-keys.md
      - reference/built-in-plugins.md
      - reference/scheduling.md
      - reference/python.md
      - reference/public-names.md
      - reference/plugin-interface.md
      - reference/stored-formats.md
  - Explanations:
      - explanations/default-method.md
      - explanations/review-loop.md
      - explanations/kinds.md
      - explanations/reliability.md
      - explanations/content-and-models.md
      - explanations/speed.md
      - explanations/papers.md
      - explanations/data.md
      - explanations/architecture.md
  - contributing.md
