"""A digest of some methods: their settings, their code, and all that this code refers to.

It follows live objects, not source files, so it also sees a notebook's functions and variables. Where it cannot
tell what code depends on, it gives up, and the results of that code are never reused.
"""

import copyreg
import dis
import hashlib
import importlib.util
import os
import platform
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, ModuleType

import numpy as np

LIBRARIES = {"numpy": "numpy", "numba": "numba", "scipy": "scipy", "sklearn": "scikit-learn", "pandas": "pandas"}
# Ways to reach what no name leads to: files, the environment, and objects that are looked up as the code runs.
_REACHES_OUT = re.compile(
    r"open|input|eval|exec|globals|getattr|__import__|__globals__|Path"
    r"|load\w*|read\w*|fetch\w*|fromfile|genfromtxt|memmap|open_memmap"
)
_OUTSIDE = frozenset(
    {"builtins", "configparser", "ctypes", "dbm", "glob", "http", "importlib", "inspect", "nt", "os", "posix"}
    | {"runpy", "shelve", "socket", "sqlite3", "subprocess", "sys", "urllib"}
)
# What Python itself keeps in a class. None of it changes what the class does.
_BOOKKEEPING = frozenset(
    {"__dict__", "__weakref__", "__doc__", "__slotnames__", "__firstlineno__", "_abc_impl", "__annotations__"}
    | {"__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__parameters__"}
)
_DEFINITIONS = (type, FunctionType, ModuleType)


class UnknowableError(Exception):
    """Why the methods cannot be shown to be unchanged."""


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES.values()}}


def fingerprint(value: object) -> str:
    """Raises UnknowableError."""
    walk = _Walk()
    try:
        walk.add(versions(), value)
    except UnknowableError:
        raise
    except Exception as error:  # taking an object apart fails in as many ways as there are objects
        raise UnknowableError(f"a method holds an object that cannot be compared ({error})") from None
    return walk.digest.hexdigest()[:24]


def _installed_files(package: str) -> list[Path] | None:
    """The source of a library that does not rest on the user's code; None for the user's own module."""
    if package in LIBRARIES or package in sys.stdlib_module_names:
        return []  # their versions stand for them
    module = sys.modules.get(package)
    spec = getattr(module, "__spec__", None) if module else importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        return None
    file = Path(spec.origin)
    if package != "tsinsight" and {"site-packages", "dist-packages"}.isdisjoint(file.parts):
        return None
    return sorted(file.parent.rglob("*.py")) if spec.submodule_search_locations else [file]


def _as_pickle_sees(value: object) -> str | tuple[object, ...]:
    reduce = copyreg.dispatch_table.get(type(value))
    return reduce(value) if reduce else value.__reduce_ex__(4)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


class _Walk:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self._under_way: dict[int, int] = {}  # by id, the depth of each object that is being taken apart
        self._definitions: dict[object, int] = {}
        self._is_library: dict[str, bool] = {}

    def add(self, *values: object) -> None:
        self._write(f"({len(values)}")
        for value in values:
            if value is None or value is ... or type(value) in (bool, int, float, complex, str, bytes):
                self._write(repr(value))
            elif isinstance(value, _DEFINITIONS) and value in self._definitions:
                self._write(f"definition {self._definitions[value]}")
            elif id(value) in self._under_way:
                self._write(f"cycle {self._under_way[id(value)]}")
            else:
                self._under_way[id(value)] = len(self._under_way)
                self._take_apart(value)
                del self._under_way[id(value)]

    def _write(self, text: str) -> None:
        self.digest.update(text.encode(errors="backslashreplace") + b"\0")

    def _in_library(self, module: str | None) -> bool:
        """A library joins the digest whole, when it is first met."""
        package = (module or "__main__").partition(".")[0]
        if package not in self._is_library:
            files = None if package == "__main__" else _installed_files(package)
            self._is_library[package] = files is not None
            for file in files or []:
                self.digest.update(file.read_bytes())
        return self._is_library[package]

    def _take_apart(self, value: object) -> None:
        if isinstance(value, _DEFINITIONS):
            self._definitions[value] = len(self._definitions)
        match value:
            case type():
                self._add_class(value)
            case FunctionType():
                self._add_function(value)
            case ModuleType():
                self._add_module(value)
            case CodeType():
                self.add(value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable)
            case list() | tuple() if type(value) in (list, tuple):
                self.add(type(value), *value)
            case set() | frozenset():
                self.add(type(value), *sorted(value, key=repr))
            case dict() | MappingProxyType() if type(value) in (dict, MappingProxyType):
                self.add(dict, *value.items())
            case np.ndarray() if type(value) is np.ndarray and not value.dtype.hasobject:
                self.add(str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest())
            case property():
                self.add(value.fget, value.fset)
            case cached_property():
                self.add(value.func)
            case _:
                self._add_object(value)

    def _add_object(self, value: object) -> None:
        if hasattr(value, "__wrapped__"):  # a static method, or a cached or compiled function
            self.add(type(value), value.__wrapped__)
        elif type(value).__module__.startswith("tsinsight.") and hasattr(value, "get_params"):
            self.add(type(value), value.get_params(deep=False))  # it is cloned before it runs
        elif isinstance(parts := _as_pickle_sees(value), str):  # a compiled function, which pickle finds by name
            self.add(parts)
            if not self._in_library(getattr(value, "__module__", None) or type(value).__module__):
                raise UnknowableError(f"{parts} is compiled code")
        else:
            self.add(*(list(part) if isinstance(part, Iterator) else part for part in parts))

    def _add_class(self, kind: type) -> None:
        self.add(kind.__qualname__)
        if self._in_library(kind.__module__):
            self.add(kind.__module__)
        else:
            self.add(kind.__bases__, {name: item for name, item in vars(kind).items() if name not in _BOOKKEEPING})

    def _add_function(self, function: FunctionType) -> None:
        code, scope = function.__code__, function.__globals__
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        self.add(code.co_qualname)
        if self._in_library(scope.get("__name__")):
            self.add(scope["__name__"], enclosed)  # a library's decorator may enclose the user's function
            return
        names = sorted({name for part in _with_inner(code) for name in part.co_names})
        if reaching := [name for name in names if _REACHES_OUT.fullmatch(name) and not self._is_own(scope.get(name))]:
            raise UnknowableError(f"{code.co_qualname} uses {reaching[0]}")
        self.add(code, function.__defaults__, function.__kwdefaults__, vars(function))
        steps = [step for part in _with_inner(code) for step in dis.get_instructions(part)]
        for module in (step.argval for step in steps if step.opname == "IMPORT_NAME"):
            if not module or module.partition(".")[0] in _OUTSIDE or not self._in_library(module):
                raise UnknowableError(f"{code.co_qualname} imports {module or 'a module'} as it runs")
        used = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")} & scope.keys())
        for value in (*enclosed, *(scope[name] for name in used)):
            self._add_used(value)

    def _is_own(self, value: object) -> bool:
        return isinstance(value, FunctionType) and not self._in_library(value.__module__)

    def _add_used(self, value: object) -> None:
        if value is os.environ:
            raise UnknowableError("a method uses the environment")
        if isinstance(value, FunctionType | BuiltinFunctionType) and not self._is_own(value):
            package = (value.__module__ or "").partition(".")[0]
            if _REACHES_OUT.fullmatch(value.__name__) or package in _OUTSIDE - {"builtins"}:
                raise UnknowableError(f"a method uses {value.__name__}")
        self.add(value)

    def _add_module(self, module: ModuleType) -> None:
        """A user's module counts whole, since code that holds it may use any of it."""
        self.add(module.__name__)
        if module.__name__.partition(".")[0] in _OUTSIDE:
            raise UnknowableError(f"a method uses the module {module.__name__}")
        if not self._in_library(module.__name__):
            for name, value in sorted(vars(module).items()):
                if not name.startswith("__"):
                    self.add(name)
                    self._add_used(value)
