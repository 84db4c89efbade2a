-- For one column of dates: the first cell that each order cannot read, the first that none can
-- read, and the first that two orders read as different days.
WITH days AS (
    SELECT day_part({{column}}) AS day, min(place) AS place, arg_min({{column}}, place) AS example
    FROM temp.cells
    WHERE NOT is_placeholder({{column}})
    GROUP BY day
), readings AS (
    SELECT place, example, read_dmy(day) AS dmy, read_mdy(day) AS mdy, read_ymd(day) AS ymd
    FROM days
), findings AS (
    SELECT place, example, unnest([
        if(dmy IS NULL, 'dmy', NULL), if(mdy IS NULL, 'mdy', NULL), if(ymd IS NULL, 'ymd', NULL),
        if(coalesce(dmy, mdy, ymd) IS NULL, 'invalid', NULL),
        if(dmy <> mdy OR dmy <> ymd OR mdy <> ymd, 'ambiguous', NULL)]) AS finding
    FROM readings
)
SELECT finding, min(place)::VARCHAR AS place, arg_min(example, place) AS example
FROM findings
WHERE finding IS NOT NULL
GROUP BY finding
