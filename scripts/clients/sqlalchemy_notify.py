"""SQLAlchemy creates a table, writes through its ORM, and hears the trigger's notification."""

import enum
import sys
from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, DateTime, Text, create_engine, func, inspect, select, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

TRIGGER = """
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM pg_notify('jobs', NEW.name); RETURN NULL; END $$;
CREATE TRIGGER tell AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION tell()
"""


class State(enum.Enum):
    NEW = "new"
    DONE = "done"


class Base(DeclarativeBase):
    pass


class Job(Base):
    __tablename__ = "jobs"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    state: Mapped[State] = mapped_column(default=State.NEW)
    tags: Mapped[list[str]] = mapped_column(ARRAY(Text))
    body: Mapped[Any] = mapped_column(JSONB)
    at: Mapped[datetime] = mapped_column(DateTime(timezone=True), server_default=func.now())


url = f"postgresql+psycopg://tester@127.0.0.1:{sys.argv[1]}/master?target_session_attrs=read-write"
engine = create_engine(url)
for _ in range(2):  # the second time, it must find what is there
    Base.metadata.create_all(engine)
assert inspect(engine).get_table_names() == ["jobs"]
with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as listener:
    listener.execute(text(TRIGGER))
    listener.execute(text("LISTEN jobs"))
    with Session(engine) as session:
        session.add_all([Job(name=name, tags=["x", "y z"], body={"n": 1}) for name in "ab"])
        session.commit()
        claim = select(Job).where(Job.body["n"].as_integer() == 1).order_by(Job.id).limit(1)
        job = session.scalars(claim.with_for_update(skip_locked=True)).one()
        assert (job.id, job.state, job.tags) == (1, State.NEW, ["x", "y z"])
        job.state = State.DONE
        session.commit()
    heard = listener.connection.driver_connection.notifies(timeout=30, stop_after=2)
    assert [each.payload for each in heard] == ["a", "b"]
Base.metadata.drop_all(engine)
