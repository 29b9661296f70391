"""`ColumnTransformer`, on a DataFrame."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from broadhead.models.arrays.matrix import EITHER_WAY
from broadhead.models.arrays.stacking import side_by_side
from broadhead.models.intrinsics import model_of, refuse, unrolled
from broadhead.models.learning.estimators import Sparse, as_matrix, feature_count, names_of, refusal
from broadhead.models.registry import models, static


@static
def _parts(composed: Any) -> tuple[tuple[Any, tuple[str, ...]], ...]:
    """Each transformer, or None to pass through, and the names of its columns."""
    feature_count(composed)
    if composed.transformer_weights or not hasattr(composed, "feature_names_in_"):
        raise refusal(composed, "that has weights, or was not fitted to a DataFrame")
    parts = []
    for name, transformer, columns in composed.transformers_:
        positions = composed._transformer_to_input_indices[name]
        if transformer == "drop" or not positions:
            continue
        if np.isscalar(columns):
            raise refusal(composed, "that gives a transformer a Series")
        is_identity = (
            type(transformer) is FunctionTransformer
            and transformer.func is None
            and not transformer.validate
        )
        names = tuple(composed.feature_names_in_[positions])
        parts.append((None if is_identity or transformer == "passthrough" else transformer, names))
    return tuple(parts)


@models(ColumnTransformer, mutable=True)
class Composed:
    def transform(self: Any, X: Any) -> Any:
        if not names_of(X):
            refuse("gives a `ColumnTransformer` what is not a DataFrame with named columns")
        columns = []
        for transformer, names in unrolled(_parts(self)):
            part = X._select(names)
            if transformer is not None:
                part = transformer.transform(part)
            columns += (part._dense if model_of(part) is Sparse else as_matrix(part))._columns
        matrix = side_by_side(columns, EITHER_WAY)
        return Sparse(matrix) if self.sparse_output_ else matrix
