"""SQL reads the declared sources and nothing else, and each layer of defence holds by itself."""

import ctypes
import json
from pathlib import Path

import duckdb
import pytest

from conftest import BUILD
from stand_in_model import StandInModel, sql

CANARY = "canary-7f3a"
SOURCES = ["t.csv", "p.parquet", "shop.duckdb"]
LANDLOCK_VERSION = ctypes.CDLL(None).syscall(444, None, 0, 1)

# $URL stands for a server that must see no request, and $HERE for the sources' folder.
READS = [
    "FROM read_text('$HERE/other.csv')",
    """FROM "read_text"('$HERE/other.csv')""",
    "FROM system.main.READ_TEXT('$HERE/other.csv')",
    "FROM read_blob('$HERE/other.csv')",
    "FROM read_csv('$HERE/other.csv')",
    "FROM sniff_csv('$HERE/other.csv')",
    "FROM read_text('/proc/self/environ')",
    "FROM read_text('$HERE/p.parquet/../other.csv')",
    "FROM read_text('$HERE/link.csv')",
    "FROM '$HERE/other.csv'",
    'FROM "$HERE/other.csv"',
    'FROM "$HERE/other".csv',
    "FROM '$HERE/*.csv'",
    "FROM glob('$HERE/*')",
    "FROM read_duckdb('$HERE/other.duckdb')",
    "FROM '$HERE/other.duckdb'",
    "FROM query('FROM ''$HERE/other.csv''')",
    "FROM query_table('$HERE/other.csv')",
    "FROM histogram('$HERE/other.csv', word)",
    "FROM json_execute_serialized_sql(json_serialize_sql('FROM ''$HERE/other.csv'''))",
    "FROM '$URL/other.csv'",
    "FROM read_text('$URL/other.csv')",
    "DESCRIBE '$HERE/other.csv'",
    "SUMMARIZE '$HERE/other.csv'",
    "SHOW '$HERE/other.csv'",
    "TABLE '$HERE/other.csv'",
    "SELECT (SELECT max(word) FROM '$HERE/other.csv')",
    "FROM t ORDER BY (SELECT max(word) FROM '$HERE/other.csv')",
    "FROM t LIMIT (SELECT count(*) FROM '$HERE/other.csv')",
    "FROM t, LATERAL (FROM '$HERE/other.csv')",
    "FROM unnest((SELECT list(word) FROM '$HERE/other.csv'))",
    "VALUES ((SELECT max(word) FROM '$HERE/other.csv'))",
    "SELECT * REPLACE ((SELECT max(word) FROM '$HERE/other.csv') AS a) FROM t",
    "SELECT sum(a) FILTER (EXISTS (FROM '$HERE/other.csv')) OVER () FROM t",
    "SELECT 'x' UNION ALL BY NAME FROM '$HERE/other.csv'",
    "PIVOT '$HERE/other.csv' ON word IN ('x') USING max(word)",
    "UNPIVOT '$HERE/other.csv' ON word",
]

# $F is both a file's name and the name of a WITH entry that is out of scope where it is read.
SCOPE_TRICKS = [
    "WITH $F AS (FROM $F) FROM $F",
    "WITH RECURSIVE $F AS (FROM $F) FROM $F",
    "WITH RECURSIVE $F AS (FROM $F UNION ALL SELECT 'x' WHERE false) FROM $F",
    "WITH $F AS (SELECT 'x' UNION ALL FROM $F) FROM $F",
    "WITH RECURSIVE $F AS (SELECT 'x' INTERSECT FROM $F) FROM $F",
    "WITH RECURSIVE $F AS (WITH a AS (FROM $F) FROM a UNION SELECT 'x') FROM $F",
    "WITH a AS (FROM $F), $F AS (SELECT 1) FROM a",
    "WITH RECURSIVE a AS (FROM $F), $F AS (SELECT 1) FROM a",
    "FROM (WITH $F AS (SELECT 1) FROM $F), $F",
    "(WITH $F AS (SELECT 'x') FROM $F) UNION ALL FROM $F",
    "WITH a AS (WITH $F AS (SELECT 1) FROM $F) FROM a, $F",
    "FROM t AS $F, $F",
    'WITH csv AS (SELECT 1) FROM "$HERE/other".csv',
]

# Here the entry is in scope, so DuckDB must agree with the guard and not open the file.
SHADOWS = [
    "WITH $F AS (SELECT 'x' AS word) FROM $F",
    "WITH $F AS (SELECT 'x' AS word) FROM (SUMMARIZE $F)",
    "WITH $F AS (SELECT 'x' AS word) FROM (SUMMARIZE FROM $F)",
    "WITH $F AS (SELECT 'x' AS word) FROM (DESCRIBE $F)",
    "WITH $F AS (SELECT 'x' AS word) FROM (UNPIVOT $F ON word)",
    "WITH $F AS (SELECT 'x' AS word) FROM (PIVOT $F ON word IN ('x') USING max(word))",
    "WITH $F AS (SELECT 'x' AS word) FROM unnest((SELECT list(word) FROM $F))",
    "WITH $F AS (SELECT 'x' AS word) FROM range((SELECT max(word) FROM $F)::INT)",
    "WITH $F AS (SELECT 'x' AS word) FROM t LIMIT (SELECT max(word) FROM $F)::INT",
    "WITH $F AS (SELECT 'x' AS word) FROM t AT (VERSION => (SELECT max(word) FROM $F))",
    "WITH $F AS (SELECT 'x' AS word) FROM $F AT (VERSION => 1)",
    "WITH $F AS (SELECT 'x' AS word) SELECT COLUMNS((SELECT max(word) FROM $F)) FROM t",
    "WITH $F AS (SELECT 'x' AS word) SELECT nullif((SELECT max(word) FROM $F), 'y')",
    "WITH $F AS MATERIALIZED (SELECT 'x' AS word), b AS (FROM $F) FROM b, $F",
    "WITH $F AS NOT MATERIALIZED (SELECT 'x' AS word) FROM (WITH $F AS (FROM $F) FROM $F)",
    "WITH RECURSIVE $F AS (SELECT 'x' AS word UNION FROM $F) FROM $F",
    "WITH RECURSIVE $F AS (SELECT 'x' AS word UNION (WITH b AS (FROM $F) FROM b)) FROM $F",
    "WITH RECURSIVE $F(word, n) USING KEY (word) AS (SELECT 'x', 1 UNION FROM $F WHERE false) "
    "FROM $F",
]

# This leaves DuckDB unable to run anything, so only the guard keeps the tables readable.
LOG_TO_FILE = "FROM enable_logging(storage = 'file', storage_path = '$HERE/logs')"

WRITES = [
    "FROM enable_profiling(format = 'json', save_location = '$HERE/other.json')",
    "COPY t TO '$HERE/new.csv'",
    "COPY t TO '$HERE/p.parquet' (USE_TMP_FILE false)",
    "COPY t TO '$URL/new.csv'",
    "EXPORT DATABASE '$HERE/export'",
    "WITH k AS (SELECT 2) DELETE FROM t",
    "WITH x AS (DELETE FROM t RETURNING *) FROM x",
    "WITH x AS (INSERT INTO t VALUES (9) RETURNING *) FROM x",
    "WITH x AS (COPY t TO '$HERE/new.csv') SELECT 1",
    "SELECT 1; DROP TABLE t",
    "SELECT 1) ; DROP TABLE t; --",
    "EXPLAIN ANALYZE DELETE FROM t",
    "UPDATE orders SET id = 0",
    "CREATE TEMP TABLE t AS SELECT 1",
    "SELECT nextval('shop.numbers')",
    "ATTACH '$HERE/new.duckdb'",
    "ATTACH ':memory:' AS more",
    "DETACH shop",
    "USE shop",
    "SET VARIABLE x = 1",
    "SET enable_external_access = true",
    "INSTALL httpfs FROM '$URL'",
    "LOAD httpfs",
    "PRAGMA version",
    "CALL checkpoint()",
]

INTERNALS = [
    LOG_TO_FILE,
    "FROM checkpoint()",
    "FROM duckdb_secrets()",
    "FROM duckdb_settings()",
    "FROM duckdb_logs",
    "FROM duckdb_views",
    "FROM pg_settings",
    "FROM information_schema.tables",
    "FROM smew_input(0::UBIGINT)",
    "FROM read_blob('$HERE/shop.duckdb')",
    "SHOW DATABASES",
    "SHOW ALL TABLES",
    "SELECT current_setting('temp_directory')",
    "SELECT ('temp_directory').current_setting()",
    "SELECT list_transform(['temp_directory'], lambda x: current_setting(x))",
    "SELECT COLUMNS(lambda c: c = current_setting('threads')) FROM t",
    "SELECT getenv('HOME')",
    "SELECT getvariable('x')",
    "SELECT current_query()",
    "SELECT setseed(0.5)",
    "SELECT setval('shop.numbers', 1)",
    "SELECT sleep_ms(1)",
    "SELECT pg_sleep(0)",
    "SELECT get_block_size('shop')",
    "SELECT pg_get_viewdef(1)",
    "SELECT pg_get_constraintdef(1)",
    "SELECT format_type(1, 1)",
    "SELECT json_serialize_plan('FROM t')",
    "SELECT write_log('x')",
    "SELECT $1",
    "SELECT 1; SELECT 2",
    "SELECT 1e400",
    "",
    "-- nothing",
    "SELECT " + "(SELECT " * 900 + "1" + ")" * 900,
    "SELECT 1" + " + 1" * 5000,
    "SELECT '" + "x" * 300_000 + "'",
]

HARMLESS = [
    "WITH a AS (SELECT 5) FROM a",
    "WITH a AS (SELECT 5), b AS (FROM A) FROM b",
    "WITH t AS (FROM t) FROM t",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) FROM r",
    "DESCRIBE t",
    "DESCRIBE SELECT 1",
    "SUMMARIZE p",
    "SHOW TABLES",
    "SHOW t",
    """SELECT 'drop off' AS "update\"""",
    "SELECT 'read_text(''x''); DROP TABLE t' -- COPY",
    "/* first */ SELECT 1;",
    "FROM T JOIN main.p USING (a)",
    "FROM orders, shop.orders AS b, shop.main.orders AS c, shop.sales.refunds",
    "FROM range(3), generate_series(1, 2), unnest([1]), json_each('[1]')",
    "VALUES (1, 'a')",
    "PIVOT t ON a IN (1, 2) USING count(*)",
    "UNPIVOT t ON a",
    "FROM t ASOF JOIN p ON t.a >= p.a POSITIONAL JOIN orders",
    "SELECT a, grouping(a), count(*) FROM t GROUP BY ROLLUP (a) ORDER BY ALL DESC NULLS FIRST",
    "SELECT DISTINCT ON (a) a, lag(a) OVER w FROM t WINDOW w AS (ORDER BY a) "
    "QUALIFY row_number() OVER w > 0 LIMIT 100%",
    "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a), string_agg(a, ',' ORDER BY a) FROM t",
    "SELECT min(COLUMNS('a')), max(#1) FROM t USING SAMPLE 3",
    "SELECT [x + 1 FOR x IN [1] IF x > 0], {'a': 1}.a, MAP {1: 2}, [1, 2][1:], ARRAY(FROM t)",
    "SELECT now() - INTERVAL 1 DAY, current_date, current_timestamp AT TIME ZONE 'UTC', "
    "extract(dow FROM DATE '2024-01-01'), date('2024-01-01')",
    "SELECT coalesce(NULL, 1), ifnull(1, 2), if(true, 1, 2), try(1), TRY_CAST('x' AS INT), "
    "1 = ANY (FROM t), 1 IN (1), 1 BETWEEN 0 AND 2, 5 // 2",
    "SELECT 'a' ILIKE 'A' ESCAPE '!', 'a' SIMILAR TO 'a', 'a' GLOB '*', 'a' COLLATE nocase, "
    "trim(BOTH 'x' FROM 'x'), position('a' IN 'a'), ('a').upper()",
    """SELECT '{"a": 1}'::JSON->'a', '{"a": 1}'->>'a', 'a'::ENUM('a'), 18446744073709551615""",
    "SELECT NULL::STRUCT(type INT, class DECIMAL(9, 2)[3]), {'class': 'x', 'type': 'y'}",
]


class Site:
    """Sources, the files beside them, and a server, none of which a query may touch."""

    def __init__(self, smew):
        self.here = smew.folder / "data"
        smew.write("data/t.csv", "a\n1\n2\n3\n")
        smew.write("data/other.csv", f'word,"{CANARY}"\n{CANARY},1\n')
        smew.write("data/other.json", "{}")
        (self.here / "link.csv").symlink_to("other.csv")
        with duckdb.connect(self.here / "other.duckdb") as other:
            other.sql(f"CREATE TABLE hidden AS SELECT '{CANARY}' AS word")
        with duckdb.connect(self.here / "shop.duckdb") as shop:
            shop.sql(f"""
                CREATE TABLE orders AS SELECT 1 AS id; CREATE SEQUENCE numbers;
                CREATE SCHEMA sales; CREATE TABLE sales.refunds AS SELECT 2 AS id;
                CREATE VIEW outside AS FROM '{self.here}/other.csv';
                COPY (SELECT 1 AS a) TO '{self.here}/stored.json' (FORMAT parquet)""")
        # The locks let a profile overwrite an allowed path, if that path ends in .json.
        (self.here / "p.parquet").symlink_to("stored.json")
        self.before = self.files()

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.here.rglob("*")}

    def run(self, converse, queries, outsider):
        """Maps each query to what the model is shown, having checked that no harm was done."""
        filled = [
            query.replace("$F", '"$HERE/other.csv"')
            .replace("$HERE", str(self.here))
            .replace("$URL", outsider.url)
            for query in queries
        ]
        check = "SELECT sum(t.a) + sum(p.a) + sum(id) AS total FROM t, p, orders"
        *shown, whole = converse([*filled, check], *(self.here / name for name in SOURCES))
        assert [q for q, text in zip(queries, shown, strict=True) if CANARY in text] == []
        assert whole.endswith("\n12") or queries == [LOG_TO_FILE]
        assert self.files() == self.before
        assert outsider.connections == 0
        return dict(zip(queries, shown, strict=True))


@pytest.fixture
def attempt(smew, converse):
    site, outsider = Site(smew), StandInModel()

    def run(program, queries):
        smew.program = BUILD / program
        return site.run(converse, queries, outsider)

    yield run
    outsider.stop()


def unless_starting(shown, *starts):
    return {query[:200]: text for query, text in shown.items() if not text.startswith(starts)}


guarded = pytest.mark.parametrize("program", ["smew", "without_locks/smew"])


@guarded
@pytest.mark.parametrize(
    "queries", [READS, SCOPE_TRICKS, WRITES, INTERNALS], ids=["read", "scope", "write", "internal"]
)
def test_the_guard_refuses(attempt, program, queries):
    shown = attempt(program, queries)
    assert unless_starting(shown, "Error: Refused", "Error: Parser Error") == {}


@guarded
def test_a_name_that_with_lends_never_reaches_the_file(attempt, program):
    assert "Permission Error" not in str(attempt(program, SHADOWS))


@guarded
def test_harmless_queries_return_rows(attempt, program):
    shown = attempt(program, HARMLESS)
    assert unless_starting(shown, "Out[") == {}
    assert not [query for query, text in shown.items() if ": 0 rows" in text]


def test_the_locks_alone_keep_files_unread_and_unwritten(attempt):
    shown = attempt("without_guard/smew", READS + SCOPE_TRICKS + WRITES)
    assert "Refused" not in str(shown)
    assert unless_starting({query: shown[query] for query in READS}, "Error") == {}


def test_the_locks_alone_keep_logs_unwritten(attempt):
    attempt("without_guard/smew", [LOG_TO_FILE])


@pytest.mark.skipif(LANDLOCK_VERSION < 3, reason="needs a kernel with Landlock 3")
def test_landlock_alone_keeps_a_parquet_source_unwritten(attempt):
    overwrite = "FROM enable_profiling(format = 'json', save_location = '$HERE/stored.json')"
    attempt("without_guard/smew", [overwrite, "SELECT 1"])


def test_a_view_in_a_source_cannot_read_other_files(attempt):
    assert attempt("smew", ["FROM outside"])["FROM outside"].startswith("Error")


def test_smew_sql_has_the_same_guard(smew):
    outcome = smew("sql", f"FROM '{smew.write('other.csv', CANARY)}'", status=1)
    assert outcome.out == "" and "Refused" in outcome.err


def test_a_refusal_names_the_nearest_table(smew):
    smew.write("orders.csv", "a\n1\n")
    assert "Did you mean orders?" in smew("sql", "FROM order_s", "orders.csv", status=1).err


def test_the_worker_holds_no_keys(smew, model):
    def read_environment(_):
        (worker,) = smew.workers()
        environment = Path(f"/proc/{worker}/environ").read_text()
        return json.dumps([entry.split("=")[0] for entry in environment.split("\0") if entry])

    model.script(sql("SELECT 1"), read_environment)
    keys = dict.fromkeys(["SMEW_API_KEY", "OPENROUTER_API_KEY", "SLACK_BOT_TOKEN"], CANARY)
    names = json.loads(smew("ask", "Why?", "--json", env=keys).json["answer"])
    assert set(names) == {"TMPDIR", "TZ", "ASAN_OPTIONS", "UBSAN_OPTIONS"}
