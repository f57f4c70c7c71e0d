-- Delete a family's mined patterns, and their rows in `builds`, unless its motifs or a model came of their recipe.
delete from builds
where kind = 'candidates'
    and name not in (select pipeline from models)
    and family in (select family from newest_discoveries)
    and (family, name) not in (select (family, pipeline) from newest_discoveries);

delete from mined_occurrences
where (family, pipeline) not in (select (family, name) from builds where kind = 'candidates');
