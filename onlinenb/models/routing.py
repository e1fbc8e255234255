"""scikit-learn's metadata routing: which arguments a pipeline or a search should pass on."""

from typing import Any, Self

lazy from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

TAKES = {
    "fit": ["sample_weight"],
    "partial_fit": ["classes", "sample_weight"],
    "score": ["sample_weight"],
}


class MetadataRouting:
    _metadata_request: Any  # the name under which `sklearn.clone` carries it over

    def get_metadata_routing(self) -> Any:
        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method, names in TAKES.items():
            for name in names:
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """As in scikit-learn: `sample_weight=True` asks for it."""
        return self._request("fit", aliases)

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """As `set_fit_request`."""
        return self._request("partial_fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """As `set_fit_request`."""
        return self._request("score", aliases)

    def _request(self, method: str, aliases: dict[str, Any]) -> Self:
        if unknown := aliases.keys() - TAKES[method]:
            raise TypeError(f"{method} takes {TAKES[method]}, not {sorted(unknown)}")
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self
