"""All that a fitted classifier knows, as one value. Prediction and the model file read nothing else."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Reference, Rows, places_in
from tsinsight.selection.result import Selection

if TYPE_CHECKING:
    from tsinsight.classification.typicality import Deferred, Typicality


@dataclass(frozen=True, eq=False)
class Prototypes:
    reference: Reference
    rows: Indices  # in the training set; -1 where a selector from elsewhere does not tell
    codes: Indices  # places in `classes`
    classes: NDArray[Any]  # the sorted labels; for multilabel targets, a row of flags for each combination

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def is_multilabel(self) -> bool:
        return self.classes.ndim == 2

    def subset(self, places: Indices) -> Self:
        return replace(self, reference=self.reference.subset(places), rows=self.rows[places], codes=self.codes[places])

    def nearest(self, queries: Rows, k: int) -> tuple[Floats, Indices]:
        """With fewer than k prototypes, all of them."""
        return self.reference.nearest(queries, min(k, len(self)))

    def nearest_to_training(self, selection: Selection, k: int, rows: Indices | None = None) -> tuple[Floats, Indices]:
        """The prototypes nearest to training series, each leaving out the prototype that it became."""
        own = places_in(self.rows, len(selection.distances))
        return self.reference.nearest(selection.distances.queries(rows), k, own if rows is None else own[rows])


def stored(axes: str, kind: str = "f") -> Any:
    """Declares a field of `Learned`: an array, or with no axes a number, whose NumPy `kind` is "f" or "i".

    An axis is a letter: (p)rototypes, (c)lasses, or any other, whose size must then be the same wherever it stands.
    """
    return field(metadata={"axes": axes, "kind": kind})


@dataclass(frozen=True, eq=False)
class Learned:
    """What a classifier learns beside its prototypes. A subclass's `stored` fields go into the model file."""

    def check(self, prototypes: Prototypes) -> None:
        """Raise ValueError for arrays from a file that have the declared shapes, and still cannot be right."""

    @property
    def probe_layout(self) -> tuple[int, int]:
        """The stride and the number of the features that typicality reads; none, if it goes by distance."""
        return 0, 0


Settings = TypeVar("Settings")
Knowledge = TypeVar("Knowledge", bound=Learned)


@dataclass(frozen=True, eq=False)
class State(Generic[Settings, Knowledge]):
    settings: Settings  # an unfitted copy of the classifier, which no later `set_params` can reach
    prototypes: Prototypes
    learned: Knowledge
    features: int  # the longest training series' length, or the columns of a precomputed matrix
    columns: tuple[str, ...] = ()  # of the DataFrame that it was fitted on
    channel_names: tuple[str, ...] = ()
    typicality: "Typicality | Deferred | None" = None

    def require_typicality(self) -> "Typicality":
        if self.typicality is not None:
            return self.typicality.result()
        if self.prototypes.reference.series is None:
            reason = "was fitted on a precomputed matrix. Fit it on the series themselves"
        elif len(self.prototypes) == 1:
            reason = "has a single prototype, and no scores of other series. Fit it on two series or more"
        else:
            reason = (
                "comes from a file of format version 1, which holds no scores of training series. "
                "It still predicts; to reject, fit it again and save it"
            )
        raise ValueError(f"This model cannot tell what is typical, and so cannot reject: it {reason}.")
