fs.sql("select sum(betrag) as total, min(tag) as since from 'umsatz.csv'");
