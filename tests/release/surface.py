"""What users and their scripts may rely on, as one fact a line.

After adding to it, pin the additions with `python -m tests.release.surface`, which never drops a line.
"""

import dataclasses
import inspect
import re
import sqlite3
from contextlib import closing
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args, get_origin, get_type_hints, is_typeddict

import click

import chancore
from chanvault.cli import main
from config import model, suppliers
from config.table import Table
from publish.server.app import routes
from storage.database import DATABASE
from tests.support.blank import lay_blank_archive

PINNED = Path(__file__).with_name("surface.txt")
VIEWS = ("thread_view", "post_view", "file_view", "quote_view")
PROTOCOLS = ("__contains__", "__getitem__", "__iter__", "__len__", "__str__")


def command_tree(command, name=""):
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for inner in command.list_commands(context):
            yield from command_tree(command.get_command(context, inner), f"{name} {inner}".strip())


def flags_of(command):
    options = (parameter for parameter in command.params if isinstance(parameter, click.Option))
    return {flag: option for option in options for flag in (*option.opts, *option.secondary_opts)}


def _commands():
    for name, command in command_tree(main):
        start = f"command chanvault {name}".strip()
        yield start
        for flag, option in flags_of(command).items():
            yield f"{start} {flag}{'' if option.is_flag else ' VALUE'}"
            yield from (f"{start} {flag}={choice}" for choice in getattr(option.type, "choices", ()))
            yield from [f"{start} {flag} may repeat"] * option.multiple
        arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
        for position, argument in enumerate(arguments, 1):
            yield f"{start}: argument {position}"
            yield from [f"{start}: argument {position} may repeat"] * (argument.nargs == -1)
        required = sum(parameter.required for parameter in command.params)
        yield f"{start}: requires {required}"


def _tables_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Table):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables_in(argument)


def setting_tables(table=model.ConfigFile, prefix=""):
    """The keys of every table of the config, by the table's name."""
    found = {} if prefix else {"suppliers.ID": list(suppliers.CHECKS)}
    for field in dataclasses.fields(table):
        for inner in _tables_in(field.type):
            name = prefix + field.metadata.get("alias", field.name)
            found |= {name: inner.setting_names()} | setting_tables(inner, f"{name}.")
    return found


def _settings():
    for table, keys in setting_tables().items():
        yield from (f"setting {table}.{key}" for key in keys)
    yield from (f"supplier {supplier.id}" for supplier in chancore.Registry.builtin())


def _routes():
    """The samples' pages show what may stand in the braces."""
    return (f"route {re.sub('{.*?}', '{}', route.path)}" for route in routes())


def _views():
    with TemporaryDirectory() as folder:
        lay_blank_archive(Path(folder))
        with closing(sqlite3.connect(Path(folder, DATABASE))) as database:
            for view in VIEWS:
                columns = database.execute(f"SELECT * FROM {view}").description
                yield from (f"view {view}.{column[0]}" for column in columns)


def _signature(name, function):
    """A new parameter with a default leaves every line standing. A rename, a new order or a new need does not."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters, 1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"python {name}({each.name}) is argument {position}"
        else:
            yield f"python {name}({each.name}) is {each.kind.description}"
    needed = [each.name for each in parameters if each.default is each.empty]
    yield f"python {name}({', '.join(needed)}) is enough"


def _members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("chancore")]
    if issubclass(kind, Exception):
        yield f"python {name} is a {kind.__base__.__name__}"
    if not issubclass(kind, Enum):  # its signature belongs to Python, and differs between versions
        yield from _signature(name, kind)
    members = {member for base in own for member in vars(base)}
    members |= {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    for member in (member for member in members if member[0] != "_" or member in PROTOCOLS):
        yield f"python {name}.{member}"
        value = getattr(kind, member, None)
        if member not in PROTOCOLS and (inspect.isfunction(inspect.unwrap(value)) or inspect.ismethod(value)):
            yield from _signature(f"{name}.{member}", value)


def _python():
    for name in chancore.__all__:
        value = getattr(chancore, name)
        yield f"python {name}"
        if is_typeddict(value):
            for field, hint in get_type_hints(value, include_extras=True).items():
                yield f"record {name}.{field}"
                yield from [f"record {name}.{field} is always there"] * ("NotRequired" not in str(hint))
        elif get_origin(value) is Literal or isinstance(value, tuple):
            yield from (f"python {name} has {item!r}" for item in get_args(value) or value)
        elif inspect.isclass(value):
            yield from _members(name, value)
        elif callable(value):
            yield from _signature(name, value)


def surface():
    return {*_commands(), *_settings(), *_routes(), *_views(), *_python()}


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())), encoding="utf-8")
