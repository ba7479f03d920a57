"""Failure classes of what real database drivers raise, against real servers."""

# ruff: noqa: F401, F811 - fixtures are imported
import textwrap

import pytest

from tests.support.needs import package
from tests.support.ports import closed_port, silent_port
from tests.support.postgres import postgres
from tests.support.servers import mariadb, redis_port

from .running import assert_classes, run_cases, saved_run


def test_sqlite(project):
    source = """
        import sqlite3

        @pytest.fixture
        def db():
            db = sqlite3.connect(":memory:")
            yield db
            db.close()

        @case
        def db_connection__no_file(tmp_path):
            sqlite3.connect(tmp_path / "no" / "such.db")

        @case
        def db_connection__closed(db):
            db.close()
            db.execute("select 1")

        @case
        def db_statement__no_table(db):
            db.execute("select * from nothing_here")

        @case
        def db_statement__constraint(db):
            db.execute("create table t (a not null)")
            db.execute("insert into t values (null)")

        @case
        def unclassified__misuse(db):
            db.execute(5)
    """
    assert_classes(run_cases(project, source, "--gherkin-evidence", subprocess=True))


def test_postgresql_that_stops_in_mid_scenario(project, postgres, closed_port):
    package("sqlalchemy")
    source = f"""
        import subprocess
        import psycopg, sqlalchemy

        URL = {postgres.url!r}

        @pytest.fixture(scope="session")
        def engine():
            return sqlalchemy.create_engine(URL.replace("postgresql", "postgresql+psycopg"))

        @pytest.fixture(scope="session")
        def orm(engine):
            return engine.connect().execution_options(isolation_level="AUTOCOMMIT")

        @pytest.fixture(scope="session")
        def db():
            return psycopg.connect(URL, autocommit=True)

        @case
        def db_statement__syntax(db):
            db.execute("selekt 1")

        @case
        def db_statement__cancelled(db):
            db.execute("set local statement_timeout = 10; select pg_sleep(5)")

        @case
        def db_statement__sqlalchemy(orm):
            orm.exec_driver_sql("select 1 / 0")

        @case
        def db_connection__wrong_password():
            psycopg.connect(URL, password="wrong")

        @case
        def db_connection__sqlalchemy_over_sqlite(tmp_path):
            sqlalchemy.create_engine(f"sqlite:///{{tmp_path}}/no/such.db").connect()

        @step("the server stops")
        def stop():
            subprocess.run({postgres.stop_command!r}, user={postgres.user!r}, cwd="/", check=True)

        @step("a query")
        def query(db):
            db.execute("select 1")

        @step("a query through SQLAlchemy")
        def orm_query(orm):
            orm.exec_driver_sql("select 1")

        @step("a new connection")
        def connect():
            psycopg.connect(URL, port={closed_port})

        @pytest.fixture
        def fresh(engine):
            return sqlalchemy.create_engine(engine.url.set(port={closed_port})).connect()

        @step("a fixture that connects")
        def connecting(fresh):
            pass
    """
    feature = """
        Scenario: db_connection__lost
          Given a query
          When the server stops
          Then a query
        Scenario: db_connection__closed
          Given a query
        Scenario: db_connection__lost_to_sqlalchemy
          Given a query through SQLAlchemy
        Scenario: db_connection__refused
          Given a new connection
        Scenario: db_connection__in_a_fixture
          Given a fixture that connects
    """
    assert_classes(run_cases(project, source, feature=feature, subprocess=True))
    lost = next(test for test in saved_run(project).tests if test.scenario.name == "db_connection__lost")
    assert [step.status for step in lost.last.steps if step.gherkin] == ["passed", "passed", "failed"]
    assert postgres.password not in project.read("run.ndjson")


def test_aiosqlite(project):
    package("aiosqlite")
    source = """
        import aiosqlite

        @case
        async def db_connection__closed():
            async with aiosqlite.connect(":memory:") as db:
                pass
            await db.execute("select 1")

        @case
        async def db_statement__no_table():
            async with aiosqlite.connect(":memory:") as db:
                await db.execute('select * from "closed database"')
    """
    assert_classes(run_cases(project, source, subprocess=True))


# Each driver as connect(**settings) -> (execute, close).
POSTGRESQL_DRIVERS = """
    import asyncio, time
    import asyncpg, pg8000.dbapi, psycopg, psycopg2, psycopg2.pool, psycopg_pool, sqlalchemy
    from sqlalchemy.ext.asyncio import create_async_engine

    wait = asyncio.new_event_loop().run_until_complete

    def db_api(connection):
        return lambda sql: connection.cursor().execute(sql), connection.close

    def libpq(database, **settings):
        return {"dbname": database, **settings}

    def with_psycopg(**settings):
        return db_api(psycopg.connect(**libpq(**settings)))

    def with_psycopg2(**settings):
        return db_api(psycopg2.connect(**libpq(**settings)))

    def with_pg8000(**settings):
        return db_api(pg8000.dbapi.connect(**settings))

    def with_asyncpg(**settings):
        db = wait(asyncpg.connect(**settings))
        wait(db.execute("begin"))
        return lambda sql: wait(db.execute(sql)), lambda: wait(db.close())

    def url(driver, user, **settings):
        return sqlalchemy.URL.create(f"postgresql+{driver}", user, **settings)

    def with_sqlalchemy_pg8000(**settings):
        db = sqlalchemy.create_engine(url("pg8000", **settings)).connect()
        return db.exec_driver_sql, db.connection.dbapi_connection.close

    def with_sqlalchemy_asyncpg(**settings):
        db = wait(create_async_engine(url("asyncpg", **settings)).connect().start())
        driver = wait(db.get_raw_connection()).driver_connection
        return lambda sql: wait(db.exec_driver_sql(sql)), lambda: wait(driver.close())
"""
POSTGRESQL_TROUBLES = """
    @case
    def db_connection__DRIVER_refused():
        with_DRIVER(**SETTINGS | {"port": CLOSED})

    @case
    def db_connection__DRIVER_wrong_password():
        with_DRIVER(**SETTINGS | {"password": "wrong"})

    @case
    def db_connection__DRIVER_no_database():
        with_DRIVER(**SETTINGS | {"database": "nowhere"})

    @case
    def db_connection__DRIVER_closed():
        execute, close = with_DRIVER(**SETTINGS)
        close()
        execute("select 1")

    @case
    def db_connection__DRIVER_terminated():
        with_DRIVER(**SETTINGS)[0]("select pg_terminate_backend(pg_backend_pid()), pg_sleep(30)")

    @case
    def db_connection__DRIVER_idle_in_a_transaction():
        execute, _ = with_DRIVER(**SETTINGS)
        execute("set idle_in_transaction_session_timeout = 1")
        for _ in range(300):
            time.sleep(0.05)
            execute("select 1")

    @case
    def db_statement__DRIVER_syntax():
        with_DRIVER(**SETTINGS)[0]('"pool is closed"')

    @case
    def db_statement__DRIVER_cancelled():
        with_DRIVER(**SETTINGS)[0]("select pg_cancel_backend(pg_backend_pid()), pg_sleep(30)")
"""
POOLS_AND_TIMEOUTS = """
    @case
    def db_connection__psycopg2_pool_exhausted():
        pool = psycopg2.pool.SimpleConnectionPool(1, 1, **libpq(**SETTINGS))
        pool.getconn(), pool.getconn()

    @case
    def db_connection__psycopg_pool_exhausted():
        with psycopg_pool.ConnectionPool(kwargs=libpq(**SETTINGS), min_size=1) as pool:
            pool.getconn(), pool.getconn(timeout=0.01)

    @case
    def db_connection__sqlalchemy_pool_exhausted():
        limits = {"pool_size": 1, "max_overflow": 0, "pool_timeout": 0.01}
        engine = sqlalchemy.create_engine(url("psycopg", **SETTINGS), **limits)
        engine.connect(), engine.connect()

    @case
    async def db_connection__asyncpg_pool_exhausted():
        pool = await asyncpg.create_pool(min_size=1, max_size=1, **SETTINGS)
        await pool.acquire(), await pool.acquire(timeout=0.01)

    @case
    async def db_connection__asyncpg_pool_closed():
        async with asyncpg.create_pool(min_size=1, max_size=1, **SETTINGS) as pool:
            pass
        await pool.fetch("select 1")

    @case
    async def db_connection__asyncpg_told_of_its_end_but_not_yet_closed():
        db = await asyncpg.connect(**SETTINGS)
        await db.execute("set idle_session_timeout = 1")
        for _ in range(300):
            time.sleep(0.1)
            await asyncio.sleep(0)  # The loop reads the server's last words, and nothing more.
            await asyncio.sleep(0)
            await db.execute("select 1")

    @case
    async def db_connection__asyncpg_connect_timeout():
        await asyncpg.connect(**SETTINGS | {"port": SILENT}, timeout=0.05)

    @case
    def db_connection__pg8000_connect_timeout():
        with_pg8000(**SETTINGS | {"port": SILENT}, timeout=0.05)

    @case
    async def db_statement__asyncpg_statement_timeout():
        await (await asyncpg.connect(**SETTINGS)).fetch("select pg_sleep(1)", timeout=0.01)

    @case
    async def db_statement__asyncpg_too_few_arguments():
        await (await asyncpg.connect(**SETTINGS)).fetch("select $1::int")

    @case
    async def db_connection__psycopg_refused_without_blocking():
        await psycopg.AsyncConnection.connect(**libpq(**SETTINGS | {"port": CLOSED}))
"""


def test_postgresql_drivers(project, postgres, closed_port, silent_port):
    for name in ("asyncpg", "pg8000", "psycopg2", "psycopg_pool", "sqlalchemy"):
        package(name)
    settings = {"host": "127.0.0.1", "port": postgres.port, "database": "postgres"}
    settings |= {"user": "tester", "password": postgres.password}
    drivers = ("psycopg", "psycopg2", "pg8000", "asyncpg", "sqlalchemy_pg8000", "sqlalchemy_asyncpg")
    troubles = "".join(POSTGRESQL_TROUBLES.replace("DRIVER", each) for each in drivers)
    source = f"SETTINGS, CLOSED, SILENT = {settings}, {closed_port}, {silent_port}\n"
    source += textwrap.dedent(POSTGRESQL_DRIVERS + troubles + POOLS_AND_TIMEOUTS)
    assert_classes(run_cases(project, source, "--gherkin-evidence", subprocess=True))


def test_django(project, postgres, closed_port):
    package("django")
    server = {"ENGINE": "django.db.backends.postgresql", "HOST": "127.0.0.1", "PORT": postgres.port}
    server |= {"NAME": "postgres", "USER": "tester", "PASSWORD": postgres.password}
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    databases = {
        "default": server,
        "refused": server | {"PORT": closed_port},
        "wrong_password": server | {"PASSWORD": "wrong"},
        "sqlite": sqlite,
        "no_file": sqlite | {"NAME": "no/such.db"},
    }
    source = f"""
        import django, django.conf
        from django.db import connections, models, transaction

        django.conf.settings.configure(DATABASES={databases})
        django.setup()

        class Book(models.Model):
            class Meta:
                app_label = "shop"

        def execute(sql, database="default"):
            connections[database].cursor().execute(sql)

        @pytest.fixture(autouse=True)
        def closing():
            yield
            connections.close_all()

        @case
        def db_connection__refused():
            Book.objects.using("refused").count()

        @case
        def db_connection__wrong_password():
            Book.objects.using("wrong_password").count()

        @case
        def db_connection__no_file():
            Book.objects.using("no_file").count()

        @case
        def db_connection__terminated_in_a_transaction():
            with transaction.atomic():
                execute("select pg_terminate_backend(pg_backend_pid()), pg_sleep(30)")

        @case
        def db_connection__closed():
            execute("select 1")
            connections["default"].connection.close()
            execute("select 1")

        @case
        def db_statement__no_table():
            Book.objects.count()

        @case
        def db_statement__no_table_in_sqlite():
            Book.objects.using("sqlite").count()

        @case
        def db_statement__constraint():
            execute("create temporary table t (a int not null); insert into t values (null)")

        @case
        def db_statement__cancelled():
            execute("select pg_cancel_backend(pg_backend_pid()), pg_sleep(30)")

        @case
        def unclassified__no_driver_had_a_part():
            transaction.set_rollback(True)
    """
    assert_classes(run_cases(project, source, "--gherkin-evidence", subprocess=True))


def test_redis(project, redis_port, closed_port, silent_port):
    source = f"""
        import redis, redis.asyncio

        SETTINGS = {{"host": "127.0.0.1", "port": {redis_port}, "retry": None}}

        @case
        def db_connection__refused():
            redis.Redis(**SETTINGS | {{"port": {closed_port}}}).ping()

        @case
        async def db_connection__refused_without_blocking():
            await redis.asyncio.Redis(**SETTINGS | {{"port": {closed_port}}}).ping()

        @case
        def db_connection__timeout():
            redis.Redis(**SETTINGS | {{"port": {silent_port}}}, socket_timeout=0.05).ping()

        @case
        def db_connection__wrong_password():
            redis.Redis(**SETTINGS, username="nobody", password="wrong").ping()

        @case
        def db_statement__wrong_type():
            redis.Redis(**SETTINGS).pipeline().set("cart", 1).lpush("cart", 2).execute()

        @case
        async def db_statement__unknown_command():
            await redis.asyncio.Redis(**SETTINGS).execute_command("FETCH")
    """
    assert_classes(run_cases(project, source, subprocess=True))


@pytest.mark.parametrize("driver", ["pymysql", "MySQLdb"])
def test_mysql_drivers(project, mariadb, closed_port, driver):
    package(driver)
    source = f"""
        from {driver} import connect

        SETTINGS = {{"host": "127.0.0.1", "port": {mariadb}, "user": "root"}}

        @case
        def db_connection__refused():
            connect(**SETTINGS | {{"port": {closed_port}}})

        @case
        def db_connection__wrong_password():
            connect(**SETTINGS, password="wrong")

        @case
        def db_connection__no_database():
            connect(**SETTINGS, database="nowhere")

        @case
        def db_connection__closed():
            db = connect(**SETTINGS)
            cursor = db.cursor()
            db.close()
            cursor.execute("select 1")

        @case
        def db_connection__killed():
            connect(**SETTINGS).cursor().execute("kill connection_id()")

        @case
        def db_statement__syntax():
            connect(**SETTINGS).cursor().execute("selekt 1")

        @case
        def db_statement__no_column():
            connect(**SETTINGS).cursor().execute("select nothing")
    """
    assert_classes(run_cases(project, source, subprocess=True))


def test_pymongo_without_a_server(project, closed_port):
    package("pymongo")
    source = f"""
        import pymongo

        SETTINGS = {{"host": "127.0.0.1", "port": {closed_port}, "serverSelectionTimeoutMS": 50}}

        @case
        def db_connection__refused():
            with pymongo.MongoClient(**SETTINGS) as client:
                client.shop.books.find_one()

        @case
        async def db_connection__refused_without_blocking():
            async with pymongo.AsyncMongoClient(**SETTINGS) as client:
                await client.shop.books.find_one()
    """
    assert_classes(run_cases(project, source, subprocess=True))
