from tests.support.remote import clip_checker, rehearse  # noqa: F401
