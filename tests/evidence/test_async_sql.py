"""The statements of the async database drivers."""

from tests.support.needs import package
from tests.support.postgres import postgres  # noqa: F401
from tests.support.recorded import gherkin_steps, record


def test_each_statement_is_recorded_once(project, postgres):  # noqa: F811
    for name in ("aiosqlite", "asyncpg", "sqlalchemy"):
        package(name)
    project.steps(f"""
        import asyncio, aiosqlite, asyncpg, sqlalchemy
        from sqlalchemy.ext.asyncio import create_async_engine

        URL = {postgres.url!r}

        @step("asyncpg")
        async def plain():
            db = await asyncpg.connect(URL)
            async with db.transaction():
                await db.execute(query="create table users (name text, password text)")
                await db.execute("insert into users (name, password) values ($1, $2)", "ann", "pw-planted")
                await db.executemany("insert into users (name) values ($1)", [("b",), ("c",)])
            statement = await db.prepare("select count(*) from users where name = $1")
            assert await statement.fetchval("ann") == 1
            await db.close()

        @step("a pool")
        async def pooled():
            async with asyncpg.create_pool(URL, min_size=1, max_size=1) as pool:
                await asyncio.gather(pool.fetchrow("select 1"), pool.fetch("select 2"))

        @step("SQLAlchemy")
        async def through_sqlalchemy():
            engine = create_async_engine(URL.replace("postgresql", "postgresql+asyncpg"))
            async with engine.begin() as db:
                rows = [dict(n="b"), dict(n="c")]
                await db.execute(sqlalchemy.text("delete from users where name = :n"), rows)
                await db.exec_driver_sql("select 3")
            await engine.dispose()

        @step("aiosqlite")
        async def in_a_thread():
            async with aiosqlite.connect(":memory:") as db:
                await db.execute("select 4")

        @step("a refused statement")
        async def refused():
            await (await asyncpg.connect(URL)).fetch("select 1 / 0")
    """)
    steps = ("asyncpg", "a pool", "SQLAlchemy", "aiosqlite", "a refused statement")
    project.feature("Feature: F\n Scenario: S\n" + "".join(f"  * {each}\n" for each in steps))
    _, tests = record(project, "--gherkin-evidence")
    *shown, refused = gherkin_steps(tests["S"])
    assert [[(each.sql, each.parameters) for each in step.statements] for step in shown] == [
        [
            ("create table users (name text, password text)", ""),
            ("insert into users (name, password) values ($1, $2)", '{"name": "ann", "password": "***"}'),
            ("insert into users (name) values ($1)", '{"name": "b"}, {"name": "c"}'),
            ("select count(*) from users where name = $1", '{"name": "ann"}'),
        ],
        [("select 1", ""), ("select 2", "")],
        [("delete from users where name = $1", '{"name": "b"}, {"name": "c"}'), ("select 3", "")],
        [("select 4", "")],
    ]
    assert "division by zero" in refused.statements[0].error
