site_name: Blackboard
site_description: A coordination server for AI agents
strict: true
hooks: [docs/site_hooks.py]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: black }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: google
            docstring_section_style: list
            filters: ["!^_"]
            show_if_no_docstring: true
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - Overview: README.md
      - tutorial.md
      - demo.md
      - choosing.md
      - glossary.md
  - Guide:
      - board.md
      - findings.md
      - matching.md
      - objects.md
      - teams.md
      - panel.md
      - asking.md
      - corroboration.md
      - quality.md
      - agents.md
      - spending.md
      - runs.md
      - actions.md
      - replay.md
      - results.md
      - memory.md
      - context.md
      - console.md
      - import.md
      - export.md
      - testing.md
      - typescript.md
  - Integrations:
      - integrations/langgraph.md
      - integrations/mcp.md
      - integrations/crewai.md
      - integrations/anthropic.md
      - integrations/openai-agents.md
  - Production:
      - operating.md
      - configuration.md
      - monitoring.md
      - webhooks.md
      - deploys.md
      - troubleshooting.md
      - guarantees.md
      - faults.md
      - speed.md
      - SECURITY.md
  - Reference:
      - api/client.md
      - api/records.md
      - api/errors.md
      - api/sync.md
      - api/helpers.md
      - cli.md
      - protocol.md
      - operations.md
      - CHANGELOG.md
  - Development:
      - CONTRIBUTING.md
      - architecture.md
