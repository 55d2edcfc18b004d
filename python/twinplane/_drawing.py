"""Pictures of fitted models."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core, _data

if TYPE_CHECKING:
    from ._base import PlaneEstimator


class Figure:
    """A picture, which a notebook shows.

    Attributes
    ----------
    svg : str
        The SVG document.
    """

    def __init__(self, source: _core.Drawing | str) -> None:
        self._drawing = None if isinstance(source, str) else source
        self.svg: str = source if isinstance(source, str) else source.render("").decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write SVG, PDF or PNG, as the name's ending says; without one, SVG."""
        if Path(path).suffix.lower() in (".svg", ""):
            Path(path).write_bytes(self.svg.encode())
        elif self._drawing:
            Path(path).write_bytes(self._drawing.render(path))
        else:
            raise ValueError(f"a pickled figure keeps only SVG, so end {os.fspath(path)} in .svg")

    def __reduce__(self) -> tuple[Any, ...]:
        return Figure, (self.svg,)

    def _repr_svg_(self) -> str:
        return self.svg


class Drawable:
    """What lets an estimator draw itself."""

    def plot(  # type: ignore[misc]
        self: "PlaneEstimator",
        X: Any = None,
        y: Any = None,
        *,
        columns: Sequence[str | int] = (),
        points: int | None = None,
        title: str | None = None,
        ax: Any = None,
    ) -> Any:
        """Draw some rows with the decision regions and planes, or with a regression's fit.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features), default=None
            The rows to draw.
        y : array-like of shape (n_samples,), default=None
            Their labels or targets.
        columns : two names or positions from 0, default=()
            The columns of the slice, if there are more than two features. By default, it follows
            the first two principal components.
        points : int, default=None
            About the most rows to draw; of more, a sample is drawn.
        title : str, default=None
            The heading. By default, the method and its kernel.
        ax : matplotlib Axes, default=None
            The axes to draw on, in the data's own units.

        Returns
        -------
        figure : Figure, or ``ax`` if it was given
            A notebook shows a figure, and its ``save`` writes it.
        """
        data = None if X is None else self._rows(X)
        if data is not None and y is not None:
            _data.add_targets(data, self._targets(y))
        names = [name for name, _, _ in self._model.schema.columns] or [""] * self._model.features
        chosen = [
            one if isinstance(one, str) else names[one] or str(range(len(names))[one] + 1)
            for one in columns
        ]
        picture = _core.plot(self._model, data, chosen, points, self._quiet_run())
        picture.title = picture.title if title is None else title
        if ax is None:
            return Figure(picture.draw())
        from ._matplotlib import paint  # matplotlib is optional, and slow to load.

        paint(ax, picture.contents())
        return ax

    def _repr_mimebundle_(self: Any, **kwargs: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)  # type: ignore[misc]
        # An unfitted model, or one with a precomputed kernel, has no picture.
        with contextlib.suppress(ValueError):
            svg = bundle["image/svg+xml"] = self.plot().svg
            if "text/html" in bundle:
                bundle["text/html"] += svg
        return bundle
