"""Which of the client's errors are worth another try, and what the others mean."""

import contextlib
import logging
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

from kafka import errors

from onlinenb.stream.durability.checkpoint import StateError

PERMISSIONS = {
    errors.TopicAuthorizationFailedError: "a topic",
    errors.GroupAuthorizationFailedError: "the group (it needs Read)",
    errors.TransactionalIdAuthorizationFailedError: "transactional ids prefixed by the group",
    errors.ClusterAuthorizationFailedError: "the cluster",
}
LOGIN = (
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.IllegalSaslStateError,
)
HOPELESS = (
    *(errors.MessageSizeTooLargeError, errors.RecordListTooLargeError, errors.InvalidRecordError),
    *(errors.InvalidTopicError, errors.InvalidReplicationFactorError, errors.PolicyViolationError),
    *(errors.InvalidSessionTimeoutError, errors.InvalidTransactionTimeoutError),
    *(
        errors.InconsistentGroupProtocolError,
        errors.InvalidGroupIdError,
        errors.InvalidConfigurationError,
    ),
    *(
        errors.IncompatibleBrokerVersion,
        errors.KafkaConfigurationError,
        errors.UnsupportedCodecError,
    ),
)


class Interrupted(StateError):
    """The outcome is unknown. Discard the clients and all that is unsaved, and recover."""


class OffsetsLost(StateError):
    """A partition no longer has the offset that we need."""


@contextlib.contextmanager
def translated(doing: str) -> Iterator[None]:
    try:
        yield
    except errors.AuthorizationError as error:
        needed = PERMISSIONS.get(type(error), "a resource")
        raise StateError(
            f"{doing}: not authorized; this login lacks permission on {needed}: {error}"
        ) from None
    except LOGIN as error:
        raise StateError(f"{doing}: the login was refused: {error}") from None
    except HOPELESS as error:
        raise StateError(f"{doing}: {cause_of(error)}") from None
    except (errors.OffsetOutOfRangeError, errors.LogTruncationError) as error:
        raise OffsetsLost(f"{doing}: {error}") from None
    except errors.KafkaError as error:
        if any(kind.__name__ in str(error) for kind in HOPELESS):  # the producer wraps them
            raise StateError(f"{doing}: {cause_of(error)}") from None
        raise Interrupted(f"{doing}: {cause_of(error)}") from None


def cause_of(error: Exception) -> str:
    """The broker's own words, where the client would give its whole request."""
    if "InvalidTransactionTimeout" in repr(error):
        return "transaction.timeout.ms is more than the broker's transaction.max.timeout.ms"
    said = re.search(r"""error_message=(['"])(.+?)\1[,)]""", str(error))
    return said[2] if said else re.sub(r"Request '.*", "", str(error), flags=re.S).rstrip(": ")


def within(seconds: float, call: Callable[[], Any]) -> Any:
    """A watchdog, since commits and closes have no timeout of their own."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise errors.KafkaTimeoutError(f"no answer in {seconds:g} s") from None


class Failures(logging.Handler):
    """Why a connection failed: the client only logs that, and then raises a timeout."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.causes: list[BaseException] = []

    def emit(self, record: logging.LogRecord) -> None:
        found = [arg for arg in record.args or () if isinstance(arg, BaseException)]
        self.causes = [*self.causes, *found][-50:]

    def likeliest(self) -> BaseException | None:
        told = [cause for cause in self.causes if not isinstance(cause, errors.KafkaTimeoutError)]
        return next((c for c in told if isinstance(c, LOGIN)), told[-1] if told else None)


FAILURES = Failures()
logging.getLogger("kafka").addHandler(FAILURES)  # which also keeps its log off stderr
