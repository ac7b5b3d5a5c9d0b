"""Count each entry's embeddings with its clip or video."""

from alembic import op

revision = "0024"
down_revision = "0023"

_INSERT = "INSERT INTO storage_use (tenant, kind, bytes, things)"
_KIND = "CASE jobs.kind WHEN 'tag' THEN 'clips' ELSE 'videos' END"
_ENTRIES = "library JOIN jobs ON jobs.id = library.job_id"


def upgrade() -> None:
    old, new = (
        f"{_INSERT} SELECT {row}.tenant, {_KIND}, {sign}length({row}.vectors), 0 FROM {_ENTRIES}"
        f" WHERE library.id = {row}.entry_id AND {row}.vectors IS NOT NULL;"
        for row, sign in (("old", "-"), ("new", ""))
    )
    _trigger("count_new_embeddings", "AFTER INSERT ON library_embeddings", new)
    _trigger("count_changed_embeddings", "AFTER UPDATE OF vectors ON library_embeddings", old + new)
    _trigger("count_deleted_embeddings", "AFTER DELETE ON library_embeddings", old)
    # The cascades would delete them only when the job's kind can no longer be read.
    delete = "DELETE FROM library_embeddings WHERE entry_id"
    _trigger("delete_entry_embeddings_first", "BEFORE DELETE ON library", f"{delete} = old.id;")
    _trigger(
        "delete_job_embeddings_first",
        "BEFORE DELETE ON jobs",
        f"{delete} IN (SELECT id FROM library WHERE job_id = old.id);",
    )
    # After the triggers, whose locks keep other writers out until this commits.
    op.execute(
        f"{_INSERT} SELECT library.tenant, {_KIND}, sum(length(vectors)), 0 FROM {_ENTRIES}"
        " JOIN library_embeddings ON entry_id = library.id WHERE vectors IS NOT NULL GROUP BY 1, 2"
    )


def _trigger(name: str, when: str, body: str) -> None:
    if op.get_bind().dialect.name == "postgresql":
        function = f"$$ BEGIN {body} RETURN old; END $$"
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS {function}")
        op.execute(f"CREATE TRIGGER {name} {when} FOR EACH ROW EXECUTE FUNCTION {name}()")
    else:
        op.execute(f"CREATE TRIGGER {name} {when} BEGIN {body} END")
