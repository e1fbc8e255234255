from onlinenb.formats.events import *  # noqa: F403
