"""Fills a declared JSON struct from an internal record."""

from functools import cache
from types import UnionType
from typing import Any, Self, get_args, get_origin, get_type_hints

from msgspec import UNSET, Struct


class Shape(Struct):
    """A struct of the public JSON whose fields are mostly a record's attributes, by name.

    A shape that always computes some of its fields overrides `of`, and passes them on to it.
    """

    @classmethod
    def of(cls, record: Any, /, **computed: Any) -> Self:
        """Fill each field from its keyword, or else from the record's attribute of that name.

        A record in a field that declares a shape, or a list of one, is converted to that shape.
        A missing attribute raises AttributeError, and a keyword that is no field TypeError.
        """
        fields = computed
        for name in cls.__struct_fields__:
            if name not in fields:
                fields[name] = getattr(record, name)
        for name, shape, is_list in _nested_fields(cls):
            value = fields[name]
            if value is None or value is UNSET:
                continue
            if is_list:
                fields[name] = [_convert(item, shape) for item in value]
            else:
                fields[name] = _convert(value, shape)
        return cls(**fields)


def _convert(value: object, shape: type[Shape]) -> Shape:
    return value if isinstance(value, shape) else shape.of(value)


@cache
def _nested_fields(outer: type[Shape]) -> list[tuple[str, type[Shape], bool]]:
    """List the fields that hold a shape: the name, the shape, and whether it is in a list."""
    nested = []
    for name, declared in get_type_hints(outer).items():
        for option in get_args(declared) if isinstance(declared, UnionType) else [declared]:
            is_list = get_origin(option) is list
            held = get_args(option)[0] if is_list else option
            if isinstance(held, type) and issubclass(held, Shape):
                nested.append((name, held, is_list))
    return nested
