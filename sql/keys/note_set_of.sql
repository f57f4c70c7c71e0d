-- An aggregate of notes, as the column `note_set` has them.
create or replace macro note_set_of(onset, pitch) as array_to_string(
    list_transform(list_sort(list(distinct (round(onset, 6), pitch))), lambda note: concat(note[1], ':', note[2])), ' '
);
