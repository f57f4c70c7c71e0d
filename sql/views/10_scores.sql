-- A row a metric of an `evaluate` run, summarised over its families (discovery) or folds (clustering).
create or replace view scores as
select
    run_id, -- The evaluate run.
    method, -- embedding for the recipe's own result, or a baseline.
    setting, -- The variant of the method, such as eps15.
    metric, -- Such as three_layer_f1.
    avg(value) as mean, -- Over families or folds.
    stddev_samp(value) / sqrt(count(*)) as standard_error, -- Of that mean; null for a single value.
    count(*)::integer as sample_size -- How many families or folds.
from metrics
group by run_id, method, setting, metric;
