"""New stores get the statements that Alembic sent for the first one, since composing them is most of its work."""

import pytest
from sqlalchemy import event, inspect

from langsyne.storage import migrations

_upgrade = migrations.upgrade
_statements_by_dialect = {}


@pytest.fixture(autouse=True)
def _replayed_migrations(request, monkeypatch):
    if not request.node.get_closest_marker("runs_alembic"):
        monkeypatch.setattr(migrations, "upgrade", _replay)


def _replay(connection):
    if inspect(connection).has_table("alembic_version"):
        _upgrade(connection)
    elif statements := _statements_by_dialect.get(connection.dialect.name):
        for statement, parameters in statements:
            connection.exec_driver_sql(statement, parameters).close()
    else:
        _statements_by_dialect[connection.dialect.name] = _record(connection)


def _record(connection):
    statements = []

    def note(statement, parameters, **_):
        statements.append((statement, parameters))

    event.listen(connection, "before_cursor_execute", note, named=True)
    _upgrade(connection)
    return statements.copy()  # the connection has more to send
