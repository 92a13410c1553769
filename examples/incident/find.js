// What changed, and when?
console.log(fs.compare("*.log*"));

const minutes = fs.sql(`
  select date_trunc('minute', time) as minute, count(*) filter (status >= 500) as failed
  from 'gateway.log*' where url = '/checkout' group by 1`);
chart(minutes, { x: "minute", y: "failed", title: "Failed checkouts a minute" });
