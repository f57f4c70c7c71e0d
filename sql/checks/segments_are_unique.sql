-- No segment is stored twice.
select segment_id from segments group by segment_id having count(*) > 1;
