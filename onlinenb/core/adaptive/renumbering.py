"""The net effect of a schema's changes, which the sample and the pairs must follow."""

from typing import Any

import numpy as np

from onlinenb.core.channel import Channel


def net_changes(changes: Any) -> tuple[list[Channel], dict[Channel, Any]]:
    """The new channels, and for others their rows' new numbers, or None where they are gone."""
    new: dict[Channel, None] = {}
    moved: dict[Channel, Any] = {}
    for channel, change in changes:
        if change is True:
            new[channel] = None
        elif change is False and channel in new:
            del new[channel]
        elif change is False:
            moved[channel] = None
        else:
            moved[channel] = followed(moved[channel], change) if channel in moved else change
    # By name, so that the order of an event's keys is nothing.
    return sorted(new, key=lambda channel: repr(channel.name)), moved


def follow_merge(changes: Any, merger: Any) -> None:
    """Bring the merger's channels up to date: a field's kind may be reviewed as it merges."""
    origins = {ours: its for its, (ours, _) in merger.channels.items()}
    for channel, change in changes:
        if change is False:
            merger.channels.pop(origins.pop(channel, None), None)
        elif change is not True and channel in origins:
            rows = merger.channels[origins[channel]][1]
            merger.channels[origins[channel]] = channel, followed(rows, change)


def followed(first: Any, second: Any) -> Any:
    """Two renumberings as one."""
    return np.where(first >= 0, second[first], -1).astype(np.intc) if len(second) else first
