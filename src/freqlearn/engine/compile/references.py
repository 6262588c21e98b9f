"""Handing a named tuple to compiled functions without copying it.

numba copies a tuple's every field at each call and assignment. For tuples of many arrays, the code
for that takes longer to compile than all the rest.
"""

from typing import Any

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate


class _Reference(types.Type):
    def __init__(self, target: types.BaseNamedTuple) -> None:
        self.target = target
        super().__init__(f"reference to {target}")

    def kind_of(self, field: str) -> types.Type:
        kind = self.target[self.target.fields.index(field)]
        return _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@extending.register_model(_Reference)
class _AsPointer(extending.models.PrimitiveModel):
    def __init__(self, models: Any, kind: _Reference) -> None:
        super().__init__(models, kind, models.lookup(kind.target).get_value_type().as_pointer())


@extending.intrinsic
def by_reference(typing: Any, named_tuple: Any) -> Any:
    """The same fields under the same names, for as long as the calling function runs."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return _Reference(named_tuple)(named_tuple), generate


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, field: str) -> types.Type | None:
        return kind.kind_of(field) if field in kind.target.fields else None


@extending.lower_getattr_generic(_Reference)
def _field(context: Any, builder: Any, kind: _Reference, pointer: Any, field: str) -> Any:
    place = cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(field))
    return place if isinstance(kind.kind_of(field), _Reference) else builder.load(place)
