from onlinenb.core.storage.vocabulary import *  # noqa: F403
