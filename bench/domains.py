"""What the generated tables are about: their columns, decoys and correlations."""

from collections.abc import Callable
from dataclasses import dataclass

import arrivals
from arrivals import Category
from log import DAY, HOUR, Measure, Schema


@dataclass(frozen=True)
class Domain:
    schema: Schema
    fill: Callable  # (db, sizes, first, end) creates the table `events`
    window: str
    days: int
    entities: int
    weekly_rows: tuple[int, int]  # of the largest and the smallest entity


def chance(name, probability):
    return f"uniform(hash('{name}', _id)) < {probability}"


def named(names, index):
    return f"{names.split(',')}[({index}) + 1]"


def numbered(prefix, index):
    return f"'{prefix}' || lpad(({index})::VARCHAR, 2, '0')"


def leaning(category, size, on, probability):
    """A category that some rows take from another column, which correlates the two."""
    favourite = f"long_tail(hash('{category} favourite', {on}), {size})"
    return f"if({chance(category + ' leans', probability)}, {favourite}, {category})"


def log_normal(name, median, spread, segment):
    """A heavy-tailed value whose level differs by entity and wanders by day, week and segment."""
    return f"""({median}) * exp({spread} * normal(hash('{name}', _id))
        + 0.15 * normal(hash('{name} entity', entity))
        + 0.03 * normal(hash('{name} week', entity, day // 7))
        + 0.06 * normal(hash('{name} day', entity, {segment}, day)))"""


def free_text():
    words = "please,again,urgent,called,about,near,the,broken,late,since,monday,thanks,still,no"
    picks = [named(words, f"long_tail(hash('word', {n}, _id), 14)") for n in range(6)]
    return f"concat_ws(' ', {', '.join(picks)}, _id % 997)"


def drawn(columns, categories, **options):
    def fill(db, sizes, first, end):
        arrivals.draw(
            db, columns, sizes=sizes, categories=categories, first=first, end=end, **options
        )

    return fill


# Buildings is the team that is always slow. Requests still open at extraction have no closed_at.
_AGENCY = "[0, 1, 2, 0, 3, 4, 1, 5, 2, 3, 4][topic % 11 + 1]"
_HOURS_TO_CLOSE = log_normal("close", f"[3, 20, 6, 240, 9, 40][{_AGENCY} + 1]", 0.8, _AGENCY)
CITY = Domain(
    Schema(
        "requests",
        time="created_at",
        by="borough",
        dimensions=("complaint_type", "agency", "descriptor", "channel", "postcode", "district"),
        pairs=(("complaint_type", "postcode"), ("complaint_type", "channel")),
        open_ended=(("complaint_type", "descriptor"), ("channel",)),
        measures=(Measure("duration", ("closed_at",)),),
        other_times=("closed_at",),
        published="""50000000 + row_number() OVER () AS request_id,
            * EXCLUDE (_id) REPLACE (if(closed_at < {end}, closed_at, NULL) AS closed_at),
            if(closed_at < {end}, 'Closed', 'Open') AS status,
            year(created_at) AS year, month(created_at) AS month, dayname(created_at) AS weekday""",
    ),
    drawn(
        f"""moment AS created_at,
        if({chance("never closed", 0.02)}, NULL,
           moment + to_seconds(round(3600 * {_HOURS_TO_CLOSE}))) AS closed_at,
        if(entity = 4, NULL, {numbered("Borough ", "entity")}) AS borough,
        {named("Police,Housing,Sanitation,Buildings,Transport,Parks", _AGENCY)} AS agency,
        {numbered("Type ", "topic")} AS complaint_type,
        if({chance("no descriptor", 0.03)}, NULL, complaint_type || '.'
           || long_tail(hash('descriptor', _id), 1 + topic % 4)) AS descriptor,
        {named("Phone,Online,Mobile,Email,Other", leaning("way", 5, "topic", 0.2))} AS channel,
        if({chance("no postcode", 0.04)}, NULL, 10001 + entity * 100 + place)::INT AS postcode,
        'District ' || (postcode - 10001) // 4 AS district,
        40.5 + entity / 20 + place / 500 + uniform(hash('north', _id)) / 500 AS latitude,
        -74.1 + place / 100 + uniform(hash('east', _id)) / 100 AS longitude,
        {free_text()} AS notes""",
        [Category("topic", 40, 1.0, 0.13), Category("way", 5, 1.2), Category("place", 16, 0.5)],
    ),
    window="7d",
    days=98,
    entities=8,
    weekly_rows=(5000, 300),
)

_PRICE = "30 * exp(0.5 * normal(hash('price', product)))"
SHOP = Domain(
    Schema(
        "orders",
        time="ordered_at",
        by="store",
        dimensions=("category", "department", "payment", "device"),
        pairs=(("category", "payment"), ("category", "device")),
        open_ended=(("category",), ("payment",)),
        measures=(
            Measure("mean", ("amount",)),
            Measure("rate", ("cancelled",)),
            Measure("null_share", ("weight_kg",)),
        ),
        published="md5(_id::VARCHAR) AS order_id, * EXCLUDE (_id), hour(ordered_at) AS hour",
    ),
    drawn(
        f"""moment AS ordered_at, {numbered("Store ", "entity")} AS store,
        100000 + long_tail(hash('customer', _id), 800000) AS customer_id,
        {named("Home,Garden,Toys,Food,Sport,Books", "product % 6")} AS department,
        if(product = 9, NULL, {numbered("Category ", "product")}) AS category,
        {named("card,wallet,invoice,gift,transfer", leaning("pay", 5, "screen", 0.2))} AS payment,
        {named("ios,web,android,kiosk", "screen")} AS device,
        round({log_normal("amount", _PRICE, 0.8, "product")}, 2) AS amount,
        if({chance("unweighed", "0.02 + 0.01 * (product % 5)")}, NULL,
           round({log_normal("weight", "1 + product % 3", 0.5, "product")}, 2)) AS weight_kg,
        {chance("cancelled", log_normal("cancel", "if(pay = 2, 0.09, 0.03)", 0, "pay"))}
            AS cancelled""",
        [Category("product", 24, 0.9, 0.15), Category("pay", 5), Category("screen", 4, 0.8, 0.06)],
        weekend=1.35,
    ),
    window="7d",
    days=91,
    entities=30,
    weekly_rows=(4000, 40),
)

_PATHS = "search,items,login,cart,users,orders,feed,images,checkout,reviews,export,admin"
API = Domain(
    Schema(
        "calls",
        time="ts",
        by="tenant",
        dimensions=("endpoint", "status_code", "region", "client"),
        pairs=(("endpoint", "region"), ("endpoint", "client"), ("endpoint", "status_code")),
        open_ended=(("client",), ("endpoint",)),
        measures=(
            Measure("mean", ("latency_ms",)),
            Measure("rate", ("retried",)),
            Measure("null_share", ("response_bytes",)),
        ),
        published="hex(_id) AS trace_id, * EXCLUDE (_id)",
    ),
    drawn(
        f"""moment AS ts, {numbered("tenant-", "entity")} AS tenant,
        '/v1/' || {named(_PATHS, "path")} AS endpoint,
        if(path % 3 = 2, 'POST', 'GET') AS method,
        [200, 304, 404, 401, 500, 429][outcome + 1] AS status_code,
        {named("us-east,eu-west,us-west,ap-south,sa-east", "zone")} AS region,
        {named("js,python,go,java,curl", "long_tail(hash('client', _id), 5)")} AS client,
        concat_ws('.', 10, _id % 251, _id % 241, _id % 239) AS remote_address,
        round({log_normal("latency", "if(path = 10, 2500, 60 + 25 * (path % 4))", 0.7, "path")},
              1) AS latency_ms,
        if({chance("no size", 0.03)}, NULL,
           {log_normal("bytes", "900 * (1 + path % 5)", 1.1, "path")})::BIGINT AS response_bytes,
        {chance("retried", "if(outcome > 3, 0.3, 0.02)")} AS retried""",
        [
            Category("path", 12, 0.9, 0.08),
            Category("outcome", 6, 2.5, 0.08),
            Category("zone", 5, 0.7, 0.06),
        ],
        step=HOUR,
        weekend=0.8,
    ),
    window="24h",
    days=22,
    entities=8,
    weekly_rows=(25000, 2000),
)

TICKETS = Domain(
    Schema(
        "tickets",
        time="opened_on",
        by="office",
        dimensions=("subject", "source", "priority"),
        pairs=(("subject", "source"),),
        open_ended=(("subject",),),
        measures=(Measure("mean", ("minutes_spent",)), Measure("rate", ("escalated",))),
        published="'T-' || row_number() OVER () AS ticket, * EXCLUDE (_id)",
    ),
    drawn(
        f"""moment::DATE AS opened_on,
        if(entity = 2, NULL, {numbered("Office ", "entity")}) AS office,
        {numbered("Subject ", "topic")} AS subject,
        if(way = 3, NULL, {named("mail,phone,visit,none,chat", "way")}) AS source,
        'P' || 4 - long_tail(hash('priority', _id), 4) AS priority,
        ceil({log_normal("minutes", "15 + 5 * (topic % 4)", 0.7, "topic")})::INT AS minutes_spent,
        {chance("escalated", 0.05)} AS escalated, {free_text()} AS summary""",
        [Category("topic", 25, 1.1, 0.2), Category("way", 5, 0.9)],
        weekend=0.08,
    ),
    window="7d",
    days=112,
    entities=16,
    weekly_rows=(1500, 30),
)

# Four dimensions and one measure, for timing.
SALES = Domain(
    Schema(
        "sales",
        time="sold_at",
        by="account",
        dimensions=("product", "country", "channel", "plan"),
        pairs=(("product", "country"),),
        open_ended=(("product",),),
        measures=(Measure("mean", ("amount",)),),
    ),
    drawn(
        f"""moment AS sold_at, 'Account ' || entity AS account,
        {numbered("Product ", "item")} AS product, {numbered("Country ", "place")} AS country,
        {named("web,app,phone,partner,shop", leaning("way", 5, "item", 0.2))} AS channel,
        {named("free,team,business,enterprise", "long_tail(hash('plan', _id), 4)")} AS plan,
        round({log_normal("amount", "20 + 10 * (item % 5)", 0.8, "item")}, 2) AS amount""",
        [Category("item", 30), Category("place", 12), Category("way", 5)],
    ),
    window="7d",
    days=70,
    entities=1000,
    weekly_rows=(30000, 300),
)


def _fill_hosts(db, sizes, first, end):
    """One row a minute for each host, less a few lost samples. Load wanders smoothly."""

    def wander(name, minutes):
        knot, part = f"minute // {minutes}", f"(minute % {minutes} / {minutes})"
        return f"""((1 - {part}) * normal(hash('{name}', machine, {knot}))
            + {part} * normal(hash('{name}', machine, {knot} + 1)))"""

    db.execute(f"""
        CREATE TABLE events AS
        SELECT hash(machine, minute) AS _id, TIMESTAMP '{first}' + to_minutes(minute) AS ts,
            {numbered("host-", "machine")} AS host, {numbered("pool-", "machine // 4")} AS pool,
            round(least(100, (15 + 20 * uniform(hash('base', machine))) * exp(
                0.25 * cos((hour(ts) - 12 - machine % 6) * pi() / 12) - 0.1 * (isodow(ts) > 5)::INT
                + 0.05 * {wander("days", 1440)} + 0.08 * {wander("hours", 45)}
                + 0.12 * normal(hash('cpu', _id)) + 0.8 * ({chance("spike", 0.005)})::INT
                + 0.7 * (machine % 5 = 0 AND hour(ts) = 3)::INT)), 1) AS cpu,
            round(3000 * exp(0.04 * {wander("memory", 600)} + machine % 3 / 2))::INT AS memory_mb
        FROM range({len(sizes)}) AS hosts(machine),
            range({(end - first) * 1440 // DAY}) AS minutes(minute)
        WHERE NOT {chance("lost", 0.002)}""")


HOSTS = Domain(
    Schema(
        "metrics",
        time="ts",
        by="host",
        measures=(
            Measure("mean", ("cpu",), ceiling=100),
            Measure("mean", ("memory_mb",)),
            Measure("null_share", ("cpu",)),
        ),
    ),
    _fill_hosts,
    window="24h",
    days=15,
    entities=12,
    weekly_rows=(10080, 10080),
)

DOMAINS = {
    "city": CITY,
    "shop": SHOP,
    "api": API,
    "tickets": TICKETS,
    "hosts": HOSTS,
    "sales": SALES,
}
