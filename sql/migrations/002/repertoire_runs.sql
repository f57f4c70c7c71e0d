-- Two more stages have runs.
comment on column runs.stage is 'ingest, group, build, train, discover, evaluate, formulas, compare, mark or remove.';
