-- A row a point on a training run's loss curve.
create table losses (
    run_id integer not null, -- The train or evaluate run.
    fold integer, -- The fold, in an evaluation.
    step integer not null, -- Batches so far.
    training_loss double, -- Mean loss of the batches since the last point.
    validation_loss double -- Loss on the pairs held out.
);
