from tests.support.needs import package
from tests.support.postgres import postgres  # noqa: F401
from tests.support.recorded import gherkin_steps, record


def statements(step):
    return [(each.sql, each.parameters) for each in step.statements]


def test_sqlite(project):
    project.steps("""
        import sqlite3
        from sqlite3 import connect

        @pytest.fixture
        def db():
            db = connect(":memory:")
            db.executescript("CREATE TABLE users (name TEXT UNIQUE, password TEXT)")
            yield db
            db.close()

        @step("write")
        def write(db):
            traced = []
            db.set_trace_callback(traced.append)
            db.row_factory = sqlite3.Row
            db.execute('INSERT INTO users ("name", password) VALUES (lower(?), ?)', ["Ann", "pw-inserted"])
            db.execute("UPDATE users SET password = :p WHERE name = :name", {"p": "pw-set", "name": "ann"})
            db.cursor().executemany("INSERT INTO users (name) VALUES (:name)", [{"name": "b"}, {"name": "c"}])
            db.executemany("INSERT INTO users (name) VALUES (?)", ([name] for name in "de"))
            cursor = db.execute("SELECT '?', ? FROM users WHERE password = ?", [b"xy", "pw-compared"])
            assert cursor.execute("SELECT count(*) AS n FROM users").fetchone()["n"] == 5
            assert traced

        @step("own classes")
        def own_classes():
            class Shouting(sqlite3.Cursor):
                def execute(self, sql):
                    return super().execute(sql.upper())

            class Mine(sqlite3.Connection):
                def cursor(self):
                    return super().cursor(Shouting)

            db = sqlite3.connect(":memory:", factory=Mine)
            assert isinstance(db, Mine) and isinstance(db.cursor(), Shouting)
            assert db.cursor().execute("select 'a'").fetchall() == [("A",)]
            db.close()

        @step("flood")
        def flood(db):
            for number in range(1000):
                db.execute(f"SELECT {number}")
            db.execute("SELECT ? -- " + "long " * 5000, ["value " * 5000])

        @step("refused")
        def refused(db):
            db.execute("INSERT INTO users (name) VALUES ('ann')")

        @step("misused")
        def misused(db):
            db.execute(None)
    """)
    project.feature("""
        Feature: F
          Scenario: S
            * write
            * own classes
            * flood
            * refused
          Scenario: Misused
            * misused
    """)
    result, tests = record(project, "--gherkin-evidence")
    result.assert_outcomes(failed=2)
    write, own_classes, flood, refused = gherkin_steps(tests["S"])

    inserted, updated, named, iterated, compared, counted = statements(write)[-6:]
    assert inserted[1].startswith('{"name": "Ann", "password": ')
    assert compared[1].startswith('{"1": "[2 bytes]", "password": ')
    assert updated[0].endswith("password = :p WHERE name = :name")
    assert updated[1] == '{"p/password": "***", "name": "ann"}'
    assert "pw-" not in inserted[1] + compared[1]
    assert named == ("INSERT INTO users (name) VALUES (:name)", '{"name": "b"}, {"name": "c"}')
    assert "iterator" in iterated[1]
    assert counted == ("SELECT count(*) AS n FROM users", "")
    assert statements(own_classes) == [("SELECT 'A'", "")]

    assert len(flood.statements) == 200
    assert "1001 SQL statements" in flood.notes[0]
    for text in statements(flood)[-1]:
        assert "characters cut" in text
        assert len(text) < 4100

    assert refused.statements[0].error == "IntegrityError: UNIQUE constraint failed: users.name"
    assert tests["S"].failure_class == "db_statement"
    assert tests["Misused"].failure_class == "unclassified"


def test_sqlalchemy_records_each_statement_once(project):
    package("sqlalchemy")
    project.steps("""
        import _sqlite3
        import sqlalchemy as sa

        def work(engine):
            with engine.connect() as db:
                assert db.execute(sa.text("SELECT 1 WHERE 2 = :two"), {"two": 2}).scalar() == 1
                with pytest.raises(sa.exc.OperationalError):
                    db.execute(sa.text("SELECT * FROM nowhere"))
            engine.dispose()

        @step("over sqlite3")
        def over_sqlite3():
            work(sa.create_engine("sqlite://"))

        @step("over a driver that is not recorded itself")
        def over_another():
            work(sa.create_engine("sqlite://", creator=lambda: _sqlite3.connect(":memory:")))
    """)
    project.feature(
        "Feature: F\n Scenario: S\n  * over sqlite3\n  * over a driver that is not recorded itself"
    )
    result, tests = record(project, "--gherkin-evidence")
    result.assert_outcomes(passed=1)
    for step in gherkin_steps(tests["S"]):
        assert [
            (each.sql, each.parameters, each.error) for each in step.statements if "SELECT" in each.sql
        ] == [
            ("SELECT 1 WHERE 2 = ?", '{"2": 2}', ""),
            ("SELECT * FROM nowhere", "", "OperationalError: no such table: nowhere"),
        ]


def test_psycopg(project, postgres, monkeypatch):  # noqa: F811
    package("sqlalchemy")
    monkeypatch.setenv("DATABASE", postgres.url)
    project.steps("""
        import os, psycopg, sqlalchemy as sa
        from psycopg import sql

        URL = os.environ["DATABASE"]

        @step("sync")
        def sync():
            with psycopg.connect(URL) as db:
                db.execute(sql.SQL("CREATE TEMP TABLE {} (n int)").format(sql.Identifier("t")))
                db.cursor().executemany("INSERT INTO t (n) VALUES (%s)", [[1], [2]])
                with db.cursor().copy("COPY t FROM STDIN") as copy:
                    copy.write_row([3])
                assert list(db.cursor().stream("TABLE t")) == [(1,), (2,), (3,)]
                with db.cursor("on_server") as cursor:
                    cursor.execute(query="SELECT n FROM t WHERE n > %s", params=[2])
                    assert cursor.fetchall() == [(3,)]

        @step("async")
        async def in_async():
            async with await psycopg.AsyncConnection.connect(URL) as db:
                assert await (await db.execute("SELECT %(n)s", {"n": 4})).fetchone() == (4,)

        @step("SQLAlchemy")
        def through_sqlalchemy():
            engine = sa.create_engine(URL.replace("postgresql:", "postgresql+psycopg:"))
            with engine.connect() as db:
                db.execute(sa.text("SELECT 5"))
            engine.dispose()

        @step("refused")
        def refused():
            with psycopg.connect(URL) as db:
                db.execute("TABLE nowhere")
    """)
    project.feature("Feature: F\n Scenario: S\n  * sync\n  * async\n  * SQLAlchemy\n  * refused")
    result, tests = record(project, "--gherkin-evidence")
    result.assert_outcomes(failed=1)
    sync, in_async, through_sqlalchemy, refused = gherkin_steps(tests["S"])
    assert statements(sync) == [
        ('CREATE TEMP TABLE "t" (n int)', ""),
        ("INSERT INTO t (n) VALUES (%s)", '{"n": 1}, {"n": 2}'),
        ("COPY t FROM STDIN", ""),
        ("TABLE t", ""),
        ("SELECT n FROM t WHERE n > %s", '{"n": 2}'),
    ]
    assert statements(in_async) == [("SELECT %(n)s", '{"n": 4}')]
    assert statements(through_sqlalchemy).count(("SELECT 5", "")) == 1
    assert refused.statements[0].error == 'UndefinedTable: relation "nowhere" does not exist'
    assert tests["S"].failure_class == "db_statement"
