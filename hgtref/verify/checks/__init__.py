"""The checks and certificates, declared in this package and in `hgtref.verify.certificates`."""

import pkgutil
from importlib import import_module

from hgtref.verify import certificates
from hgtref.verify.check import Check

CHECKS: tuple[Check, ...] = tuple(
    value
    for package, path in ((__name__, __path__), (certificates.__name__, certificates.__path__))
    for module in pkgutil.iter_modules(path)
    for value in vars(import_module(f"{package}.{module.name}")).values()
    if isinstance(value, Check)
)
