-- A row a formula and a group that it marks, from the newest `formulas` run. Any change to the songs empties it.
create sequence formula_ids;

create table formulas (
    run_id integer not null, -- The formulas run. `citations` describes it.
    formula_id integer not null, -- The formula. Each run gives new ids.
    group_name varchar, -- The group that it marks. Null without `--by`, where the group is the whole selection.
    rank integer not null, -- Its place in the group's list, from 1.
    name varchar not null, -- Its commonest notes in the group if intervals were counted, or else its definition.
    definition varchar not null, -- What all occurrences have: semitones, degrees, or proportions of time.
    note_count integer not null, -- How many notes it has.
    degrees varchar, -- The degrees on which it most often lies in the group. Null if only rhythm was counted.
    occurrence_count integer not null, -- How often it occurs in the group.
    song_count integer not null, -- How many of the group's songs have it.
    family_count integer not null, -- How many families those songs are of.
    share_inside double not null, -- The share of the group that has it. Each family has one vote, which its pieces share.
    share_outside double, -- The same among the other selected songs. Null without `--by`, as are the odds and `q_value`.
    share_expected double, -- The share that the selection's own steps would give by chance. Null with `--by`.
    odds_ratio double, -- The effect size: its odds inside the group over its odds outside.
    odds_low double, -- The lower end of that ratio's 95% interval.
    odds_high double, -- The upper end.
    length_odds double, -- The odds ratio that the songs' lengths alone would give.
    q_value double, -- The false discovery rate of the list down to here, allowing for all figures and groups searched.
    score double not null -- What ranks it: the log-likelihood ratio against chance or, with `--by`, minus the log of p.
);
