"""Link the ES modules of `docs/js` into one classic script, which also loads from `file://`.

The modules use only `import { names } from "path"` and `export` before a declaration.
"""

import posixpath
import re
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^import \{([^}]*)\} from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|function|class) (\w+))", re.MULTILINE)


def bundle_modules(root_directory: Path) -> str:
    """Return a script that runs every module of `port/` and `figures/` after its imports."""
    bodies, dependencies = {}, {}
    for path in sorted([*root_directory.glob("port/*.js"), *root_directory.glob("figures/*.js")]):
        name = path.relative_to(root_directory).as_posix()
        if name != "port/main.js":  # The Node.js entry point.
            bodies[name], dependencies[name] = _convert_module(name, path.read_text("utf-8"))
    modules = (
        f'modules["{name}"] = (() => {{\n{bodies[name]}\n}})();\n'
        for name in TopologicalSorter(dependencies).static_order()
    )
    return f'"use strict";\n{{\nconst modules = {{}};\n{"".join(modules)}}}\n'


def _convert_module(name: str, source: str) -> tuple[str, list[str]]:
    """Return the module as a function body that returns its exports, and its dependencies."""
    dependencies = []

    def convert_import(match: re.Match[str]) -> str:
        dependencies.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2])))
        return f'const {{{match[1].replace(" as ", ": ")}}} = modules["{dependencies[-1]}"];'

    body = _EXPORT.sub("", _IMPORT.sub(convert_import, source))
    return f"{body}return {{ {', '.join(_EXPORT.findall(source))} }};", dependencies
