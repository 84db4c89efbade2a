# smew eval examples/flights/cases.yaml --model PROVIDER:NAME
mission: questions.md
cases:
  # Counts
  - question: How many departures were scheduled in all?
    expect: 80,789
  - question: How many flights were cancelled?
    sql: SELECT count(*) FROM flights WHERE dep_time IS NULL
  - question: How many different destinations were scheduled from LGA?
    sql: SELECT count(DISTINCT dest) FROM flights WHERE origin = 'LGA'
  - question: How many flights actually left JFK among those scheduled for 14 February?
    sql: >
      SELECT count(dep_time) FROM flights
      WHERE origin = 'JFK' AND sched_dep_local::DATE = '2013-02-14'
  - question: How many flights were scheduled to SFO on Saturdays and Sundays in March, together?
    sql: >
      SELECT count(*) FROM flights
      WHERE dest = 'SFO' AND month(sched_dep_local) = 3 AND isodow(sched_dep_local) >= 6
  - question: How many flights departed but have no arrival delay on record?
    sql: SELECT count(*) FROM flights WHERE dep_time IS NOT NULL AND arr_delay IS NULL

  # Averages, shares and units
  - question: What was the mean departure delay at EWR?
    sql: SELECT avg(dep_delay) FROM flights WHERE origin = 'EWR'
    unit: minutes
  - question: What was the median air time from JFK to LAX?
    sql: SELECT median(air_time) FROM flights WHERE origin = 'JFK' AND dest = 'LAX'
    unit: minutes
  - question: How long was the longest departure delay, in hours?
    expect: 21.7 hours
  - question: What share of February's flights were cancelled?
    sql: SELECT 100 * avg((dep_time IS NULL)::int) FROM flights WHERE month(sched_dep_local) = 2
    unit: percent
  - question: What was the on-time rate of carrier DL?
    sql: SELECT 100 * avg((arr_delay < 15)::int) FROM flights WHERE carrier = 'DL'
    unit: percent
  - question: How many miles did UA fly in all, leaving out cancelled flights?
    sql: SELECT sum(distance) FROM flights WHERE carrier = 'UA' AND dep_time IS NOT NULL
    tolerance: 0.3%
  - question: By what percentage did the number of scheduled flights grow from February to March?
    sql: >
      SELECT 100 * (count_if(month(sched_dep_local) = 3) / count_if(month(sched_dep_local) = 2) - 1)
      FROM flights
    unit: percent

  # Names, dates and lists
  - question: Which airport had the fewest scheduled departures?
    expect: LGA
  - question: Of the carriers with at least 1,000 flights, which had the highest cancellation rate?
    sql: >
      SELECT carrier FROM flights GROUP BY carrier HAVING count(*) >= 1000
      ORDER BY avg((dep_time IS NULL)::int) DESC LIMIT 1
  - question: Which destination had the most cancelled flights, and how many?
    sql: >
      SELECT dest, count_if(dep_time IS NULL) AS cancelled FROM flights
      GROUP BY dest ORDER BY cancelled DESC LIMIT 1
  - question: On which day of the week was the mean departure delay the longest?
    sql: SELECT dayname(sched_dep_local) FROM flights GROUP BY 1 ORDER BY avg(dep_delay) DESC LIMIT 1
  - question: On which date were the most flights cancelled?
    sql: >
      SELECT sched_dep_local::DATE FROM flights GROUP BY 1
      ORDER BY count_if(dep_time IS NULL) DESC LIMIT 1
  - question: What were the three busiest destinations by scheduled flights, busiest first?
    sql: SELECT dest FROM flights GROUP BY dest ORDER BY count(*) DESC LIMIT 3
    ordered: true
  - question: Which carriers were scheduled to fly to HNL?
    sql: SELECT DISTINCT carrier FROM flights WHERE dest = 'HNL'
  - question: How many flights were cancelled in January, in February and in March, in that order?
    sql: >
      SELECT count_if(dep_time IS NULL) FROM flights
      GROUP BY month(sched_dep_local) ORDER BY month(sched_dep_local)
    ordered: true

  # The weather, and joins
  - question: What was the lowest temperature at JFK, in Fahrenheit?
    sql: SELECT min(temp_f) FROM weather WHERE origin = 'JFK'
  - question: On how many days did LGA have any precipitation?
    sql: >
      SELECT count(DISTINCT hour_local::DATE) FROM weather
      WHERE origin = 'LGA' AND precip_inches > 0
  - question: What was the mean departure delay of flights scheduled in an hour with visibility under 1 mile?
    sql: >
      SELECT avg(dep_delay) FROM flights f JOIN weather w
      ON w.origin = f.origin AND w.hour_local = date_trunc('hour', f.sched_dep_local)
      WHERE visibility_miles < 1
    unit: minutes
  - question: How many flights were cancelled on the day with the most precipitation at EWR, from that airport?
    sql: >
      SELECT count(*) FROM flights
      WHERE origin = 'EWR' AND dep_time IS NULL AND sched_dep_local::DATE = (
        SELECT hour_local::DATE FROM weather WHERE origin = 'EWR'
        GROUP BY 1 ORDER BY sum(precip_inches) DESC LIMIT 1)
