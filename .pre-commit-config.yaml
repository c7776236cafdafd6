# The hooks run the project's own tools: see docs/contributing.md for their installation.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types_or: [python, pyi, jupyter]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, pyi, jupyter]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^hgtref/
        pass_filenames: false
      - id: import-rules
        name: import rules
        entry: lint-imports
        language: system
        files: ^(hgtref/|pyproject\.toml)
        pass_filenames: false
      - id: javascript
        name: JavaScript lint and types
        entry: npm --prefix docs/js run check
        language: system
        files: ^docs/js/
        pass_filenames: false
