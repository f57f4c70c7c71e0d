-- A row a family that a `discover` run worked on. A result that goes stale is deleted.
create table discoveries (
    run_id integer not null, -- The discover run.
    family varchar not null, -- The family.
    pipeline varchar not null, -- The recipe.
    model varchar not null, -- The model's name.
    feature_sets varchar[] not null, -- The feature sets that it read.
    signature varchar not null -- Digest of the model and the settings.
);
