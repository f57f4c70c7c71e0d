-- No feature is null, NaN or infinite.
select segment_id from query_table($table)
except all
select segment_id from query_table($table) where isfinite(columns(*));
