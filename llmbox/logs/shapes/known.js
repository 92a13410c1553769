// Well-known formats. Any other is learned from its file.
//
// pattern    Of an entry's first line. The groups time, level, message, status and request mean what
//            they say, `rest` holds values that have no names, and any other group is a field.
// sample     One entry of it, at 10:00:05 on 2 March 2026, whose level is `level`.
// isPlain    Its entries are found by their times, as in a learned format, so the pattern only names parts.
// levels     Its own names for levels.
// joins      Whether a line belongs to the entry above.
// following  A pattern for the entry's other lines, with more groups.
// columns    The names of its cells, if it is delimited by `delimiter`.
"use strict";

const { WORD } = require("shapes/levels");

const TIME = String.raw`(?<time>\d{4}[-/]\d\d[-/]\d\d[T ] ?\d?\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d(?::?\d\d)?| [A-Z]{1,4}[TC](?=[ :,]))?)`;
const LEVEL = `(?<level>${WORD})`;
const MESSAGE = "(?<message>.*)";
const quoted = (name) => String.raw`"(?<${name}>(?:[^"\\]|\\.)*)"`;
const line = (parts, ...values) => new RegExp(`^${String.raw(parts, ...values).replace(/\n */g, "")}`);

const POSTGRES_DETAIL = line`${TIME}.{0,200}?\b(?:DETAIL|HINT|STATEMENT|CONTEXT|QUERY|LOCATION):  `;
const AWS_REQUEST = "elb client target request_processing_time target_processing_time response_processing_time elb_status_code target_status_code received_bytes sent_bytes request agent ssl_cipher ssl_protocol";

exports.KNOWN = [
  // Databases
  {
    name: "PostgreSQL",
    pattern: line`${TIME}(?=(?:.{0,80}?\[(?<pid>\d+)[\]-])?)(?=(?:[^@]{0,80}?(?<user>[\w.-]+)@(?<database>[\w.-]+)[ :].{0,40}?[A-Z]{3}:  )?)
      (?<prefix>.{0,200}?)\b(?<level>DEBUG[1-5]?|LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC):  ${MESSAGE}`,
    joins: (text) => POSTGRES_DETAIL.test(text),
    following: /^(?=(?:[^]*?DETAIL: {2}(?<detail>.*))?)(?=(?:[^]*?HINT: {2}(?<hint>.*))?)(?:[^]*?STATEMENT: {2}(?<statement>.*(?:\n\t.*)*))?/,
    sample: "2026-03-02 10:00:05.000 UTC [64] app@shop ERROR:  division by zero\n2026-03-02 10:00:05.000 UTC [64] app@shop STATEMENT:  select 1/0",
    level: "error",
  },
  {
    name: "PostgreSQL's csvlog",
    pattern: line`${TIME},(?:"[^"]*")?,(?:"[^"]*")?,\d*,(?:"[^"]*")?,[\da-f]+\.[\da-f]+,`,
    delimiter: ",",
    columns: `log_time user database pid connection_from session_id session_line_num command_tag session_start virtual_transaction_id
      transaction_id error_severity sql_state_code message detail hint internal_query internal_query_pos context statement query_pos
      location application_name backend_type leader_pid query_id`,
    sample: '2026-03-02 10:00:05.000 UTC,"app","shop",64,"[local]",6b33.6558,2,"SELECT",2026-03-02 09:00:00 UTC,3/4,0,ERROR,22012,"division by zero",,,,,,"select 1/0\nfrom t",,,"psql"',
    level: "error",
  },
  {
    name: "MySQL's error log",
    pattern: line`${TIME} (?<thread>\d+) \[(?<level>System|Note|Warning|ERROR|Error)\] (?:\[(?<code>MY-\d+)\] \[(?<subsystem>\w+)\] )?${MESSAGE}`,
    levels: { System: "info" },
    sample: "2026-03-02T10:00:05.000000Z 0 [System] [MY-010931] [Server] ready for connections.",
    level: "info",
  },
  {
    name: "MySQL's slow log",
    pattern: line`# (?:Time: (?<time>.*)|User@Host: )`,
    joins: (text, entry) => !/^# Time: |started with:$/.test(text) && (!text.startsWith("# User@Host: ") || entry.lines === 1),
    following: line`(?:[^]*?User@Host: (?<user>[^[]*)\[.*?@ (?<host>.*\]))?[^]*?Query_time: (?<query_time>\S+) +Lock_time: (?<lock_time>\S+) +
      Rows_sent: (?<rows_sent>\d+) +Rows_examined: (?<rows_examined>\d+).*(?:\n(?:#|SET timestamp|use ).*)*\n?(?<message>[^]*)`,
    sample: "# Time: 2026-03-02T10:00:05.000000Z\n# User@Host: app[app] @ localhost []\n# Query_time: 1.5  Lock_time: 0.0 Rows_sent: 1  Rows_examined: 9\nSET timestamp=1772445605;\nselect 1;",
    level: null,
  },
  {
    name: "MySQL's general log",
    pattern: line`(?:(?<time>\d{6} [ \d]\d:\d\d:\d\d|\d{4}-\S+)|\t)\t *(?<thread>\d+) (?<command>[A-Z][a-z]+(?: \w+)?)\t${MESSAGE}`,
    joins: (text) => !/^[^\t]*\t+ *\d+ [A-Z]/.test(text),
    sample: "2026-03-02T10:00:05.000000Z\t    3 Query\tselect\n1",
    level: null,
  },
  {
    name: "Redis",
    pattern: line`(?<pid>\d+):(?:(?<role>[MSCX]) (?<time>\d\d \w{3} (?:\d{4} )?[\d:.]+) (?<level>[-.*#])|signal-handler \(\d+\)) ${MESSAGE}`,
    levels: { ".": "debug", "-": "debug", "*": "info", "#": "warn" },
    sample: "1:M 02 Mar 2026 10:00:05.000 # Background saving terminated by signal 9",
    level: "warn",
  },
  // Web servers and load balancers
  {
    name: "HAProxy",
    pattern: line`(?<ip>\S+):(?<port>\d+) \[(?<time>[^\]]+)\] (?<frontend>\S+) (?<backend>[^\s/]+)/(?<server>\S+) 
      (?:(?<request_ms>-?\d+)/(?=(?:[^/ ]+/){3}))?(?<queue_ms>-?\d+)/(?<connect_ms>-?\d+)/(?:(?<response_ms>-?\d+)/)?\+?(?<total_ms>\d+) 
      (?:(?<status>\d{3}|-1) (?=\+?\d))?\+?(?<bytes>\d+) (?:\S+ \S+ )?(?<termination>[\w-]{2,4}) (?<connections>[\d/+]+) (?<queues>[\d/]+)
      (?: \{(?<headers>.*)\})?(?: ${quoted("request")})?(?<rest>.*)`,
    sample: '192.0.2.1:54922 [02/Mar/2026:10:00:05.000] web app/<NOSRV> 0/-1/-1/-1/0 503 217 - - SC-- 1/1/0/0/0 0/0 "GET / HTTP/1.1"',
    level: "error",
  },
  {
    name: "an access log",
    before: String.raw`[^["\n]{1,300}\[`,
    pattern: line`(?<who>[^["]{1,300})\[(?<time>\d[^\]]{15,40})\] +(?:"?(?<host>[^\s"]+)"? )??${quoted("request")} (?<status>\d{3})
      (?: (?<bytes>\d+|-))?(?: ${quoted("referer")} ${quoted("agent")})?(?<rest>.*)`,
    sample: '192.0.2.1 - - [02/Mar/2026:10:00:05 +0000] "GET /cart HTTP/1.1" 502 157 "-" "curl/8.5" 0.125',
    level: "error",
  },
  {
    name: "Envoy",
    pattern: line`\[${TIME}\] ${quoted("request")} (?<status>\d{1,3}) (?<flags>\S+)(?<rest>.*)`,
    sample: '[2026-03-02T10:00:05.000Z] "GET /cart HTTP/1.1" 503 UF 0 91 12 - "-" "curl/8.5"',
    level: "error",
  },
  {
    name: "an AWS application load balancer",
    pattern: line`(?:https?|h2|grpcs|wss?) ${TIME} app/`,
    delimiter: " ",
    columns: `type time ${AWS_REQUEST} target_group_arn trace_id domain_name chosen_cert_arn matched_rule_priority request_creation_time
      actions_executed redirect_url error_reason target_list target_status_code_list classification classification_reason conn_trace_id`,
    sample: 'https 2026-03-02T10:00:05.000000Z app/shop/50dc 192.0.2.1:2817 10.0.0.1:80 0.001 0.048 0.000 502 - 34 366 "GET https://shop.example:443/cart HTTP/1.1" "curl/8.5" - -',
    level: "error",
  },
  {
    name: "an AWS network load balancer",
    pattern: line`tls \d\.\d ${TIME} net/`,
    delimiter: " ",
    columns: "type version time elb listener client target connection_ms tls_handshake_ms received_bytes sent_bytes incoming_tls_alert chosen_cert_arn chosen_cert_serial tls_cipher tls_protocol",
    sample: "tls 2.0 2026-03-02T10:00:05 net/shop/c6e7 g3d4 192.0.2.1:51341 10.0.0.1:443 5 2 98 246 - - - ECDHE-RSA-AES128-SHA tlsv12",
    level: null,
  },
  {
    name: "an AWS classic load balancer",
    pattern: line`${TIME} \S+ \S+:\d+ \S+ -?[\d.]+ -?[\d.]+ -?[\d.]+ (?:\d+|-) `,
    delimiter: " ",
    columns: `time ${AWS_REQUEST}`,
    sample: '2026-03-02T10:00:05.000000Z shop 192.0.2.1:2817 10.0.0.1:80 0.00007 0.001 0.00005 404 404 0 29 "GET http://shop.example:80/x HTTP/1.1" "curl/8.5" - -',
    level: "warn",
  },
  {
    name: "uWSGI",
    pattern: line`\[pid: (?<pid>\d+)\|app: [^\]]*\] (?<ip>\S+) \([^)]*\) \{[^}]*\} \[(?<time>[^\]]+)\] (?<request>[A-Z]+ \S+) 
      => generated (?<bytes>\d+) bytes in (?<ms>\d+) msecs (?:via \S+ )?\(\S+ (?<status>\d{3})\)`,
    sample: "[pid: 12|app: 0|req: 3/3] 192.0.2.1 () {34 vars in 612 bytes} [Mon Mar  2 10:00:05 2026] POST /pay => generated 145 bytes in 31 msecs (HTTP/1.1 500) 2 headers",
    level: "error",
  },
  {
    name: "Squid",
    pattern: line`(?<time>\d{10}\.\d{3}) +(?<ms>\d+) (?<ip>\S+) (?<result>[A-Z_]+)/(?<status>\d{3}) (?<bytes>\d+) (?<request>[A-Z_]+ \S+) (?<user>\S+) (?<peer>\S+)`,
    sample: "1772445605.000  60012 192.0.2.1 TCP_MISS/503 4012 GET http://shop.example/x - HIER_NONE/- text/html",
    level: "error",
  },
  {
    name: "nginx's error log",
    pattern: line`${TIME} \[${LEVEL}\] (?<pid>\d+)#\d+: (?:\*(?<connection>\d+) )?(?=(?:.*?, client: (?<ip>[^,]+), server: (?<server>[^,]*)
      (?:, request: ${quoted("request_line")})?(?:, upstream: ${quoted("upstream")})?(?:, host: ${quoted("host")})?)?)${MESSAGE}`,
    sample: '2026/03/02 10:00:05 [crit] 29#29: *2 connect() failed, client: 192.0.2.1, server: , request: "GET /up HTTP/1.1", host: "shop"',
    level: "fatal",
  },
  {
    name: "Apache's error log",
    pattern: line`\[(?<time>\w{3} \w{3} [ \d]\d [\d:.]+ \d{4})\] \[(?:(?<module>[\w-]*):)?(?<level>[a-z]+\d?)\] 
      (?:\[pid (?<pid>\d+)(?::tid (?<tid>\d+))?\] )?(?:\[(?:client|remote) (?<ip>[^\]]+?)(?::\d+)?\] )?${MESSAGE}`,
    sample: "[Mon Mar 02 10:00:05.000000 2026] [authz_core:error] [pid 25:tid 26] [client 192.0.2.1:50130] AH01630: client denied",
    level: "error",
  },
  // Java
  {
    name: "java.util.logging",
    pattern: line`(?<time>[A-Z][a-z]{2} \d\d?, \d{4} \d\d?:\d\d:\d\d\s[AP]M) (?<logger>\S+)(?: (?<method>\S+))?$`,
    joins: (text, entry) => entry.lines === 1 && /^[A-Z]+: /.test(text),
    following: line`.*\n${LEVEL}: ${MESSAGE}`,
    sample: "Mar 02, 2026 10:00:05 AM org.shop.Cart save\nSEVERE: could not save\njava.io.IOException: gone\n\tat org.shop.Cart.save(Cart.java:2)",
    level: "error",
  },
  {
    name: "Spring Boot",
    isPlain: true,
    pattern: line`${TIME} +${LEVEL} (?:\[(?<trace>[^\]]*)\] )?(?<pid>\d+) --- (?:\[(?<app>[^\]]*)\] )?\[ *(?<thread>[^\]]*)\] (?<logger>\S+) *: ${MESSAGE}`,
    sample: "2026-03-02T10:00:05.000Z  WARN 7 --- [shop] [  exec-1] c.e.Cart      : slow save",
    level: "warn",
  },
  {
    name: "log4j or Logback",
    isPlain: true,
    pattern: line`(?:${TIME}|\d\d:[\d:.,]+) +(?:\[(?<thread>[^\]]*)\] +${LEVEL}|${LEVEL} +\[(?<thread>[^\]]*)\]) +(?<logger>[\w$.]+)(?: +-|:) ${MESSAGE}`,
    sample: "2026-03-02 10:00:05.000 [main] ERROR com.shop.Cart - could not save",
    level: "error",
  },
  {
    name: "WebSphere",
    isPlain: true,
    pattern: line`\[[\d/]+ [\d:]+ \w+\] (?<thread>[\da-f]{8}) (?<logger>\S+) +(?<level>[AIWEFORCD123<>]) +${MESSAGE}`,
    levels: { A: "info", O: "info", R: "error", C: "debug" },
    sample: "[3/2/26 10:00:05:000 UTC] 00000001 WsServerImpl  A   WSVR0001I: Server open for e-business",
    level: "info",
  },
  // Python
  {
    name: "Python's logging",
    pattern: line`(?<level>DEBUG|INFO|WARNING|ERROR|CRITICAL):(?<logger>[\w.]+):${MESSAGE}`,
    sample: "ERROR:shop.cart:failed\nTraceback (most recent call last):\n  File \"a.py\", line 3, in <module>\nKeyError: 'a'",
    level: "error",
  },
  {
    name: "Python's logging, with times",
    isPlain: true,
    pattern: line`${TIME} - (?<logger>\S+) - ${LEVEL} - ${MESSAGE}`,
    sample: "2026-03-02 10:00:05,000 - shop.cart - CRITICAL - out of disk",
    level: "fatal",
  },
  {
    name: "uvicorn's or Django's requests",
    pattern: line`(?:INFO: +(?<ip>\S+):\d+ -|\[(?<time>\d\d/\w{3}/\d{4} [\d:]+)\]) ${quoted("request")} (?<status>\d{3})(?: (?<bytes>\d+))?`,
    sample: '[02/Mar/2026 10:00:05] "GET /cart HTTP/1.1" 500 145',
    level: "error",
  },
  // .NET
  {
    name: ".NET's console logger",
    pattern: line`(?:${TIME} ?|(?<time>\d\d:\d\d:\d\d\S*) )?(?<level>trce|dbug|info|warn|fail|crit): (?<logger>[^\s[]+)\[(?<event>-?\d+)\](?: ${MESSAGE})?$`,
    joins: (text) => text.startsWith("      "),
    following: /^.*(?:\n +=> .*)*\n +(?<message>.*)/,
    sample: "fail: Shop.Cart[1]\n      Card was declined",
    level: "error",
  },
  {
    name: "Serilog",
    isPlain: true,
    pattern: line`(?:${TIME} \[|\[\d\d:\d\d:\d\d )(?<level>VRB|DBG|INF|WRN|ERR|FTL)\] ${MESSAGE}`,
    sample: "2026-03-02 10:00:05.000 +00:00 [WRN] slow save",
    level: "warn",
  },
  // Go
  {
    name: "klog",
    isPlain: true,
    pattern: line`(?<level>[IWEF])\d{4} [\d:.]+ +(?<thread>\d+) (?<caller>[^\s\]]+)\] ${MESSAGE}`,
    sample: "E0302 10:00:05.000000       1 cart.go:7] could not save",
    level: "error",
  },
  {
    name: "zap's console logger",
    isPlain: true,
    pattern: line`${TIME}\t${LEVEL}\t(?:(?<logger>[\w.-]+)\t(?!\{))?(?:(?<caller>\S+:\d+)\t)?(?<message>[^\t]*)(?:\t(?<json>\{.*))?$`,
    sample: '2026-03-02T10:00:05.000Z\twarn\tcart/main.go:7\tslow save\t{"ms": 900}',
    level: "warn",
  },
  {
    name: "Go's log",
    isPlain: true,
    pattern: line`${TIME} (?<caller>\S+\.go:\d+): ${MESSAGE}`,
    sample: "2026/03/02 10:00:05 main.go:3: dial tcp: connection refused",
    level: "error",
  },
  {
    name: "Gin",
    pattern: line`\[GIN\] (?<time>\S+ - \S+) \| *(?<status>\d{3}) *\| *(?<duration>\S+) \| *(?<ip>\S+) \| *(?<request>[A-Z]+ +\S+)`,
    sample: '[GIN] 2026/03/02 - 10:00:05 | 500 |    1.2ms |   192.0.2.1 | GET      "/cart"',
    level: "error",
  },
  // Node
  {
    name: "morgan",
    pattern: line`(?<request>[A-Z]{3,7} /\S*) (?<status>\d{3}) (?:(?:(?<bytes>\d+)|-) - )?(?<ms>[\d.]+) ms(?: - (?<bytes_sent>\d+))?`,
    sample: "GET /cart 500 12.345 ms - 157",
    level: "error",
  },
  {
    name: "pino-pretty",
    isPlain: true,
    pattern: line`\[(?:${TIME}|[\d:.]+)\] ${LEVEL}(?: \((?:(?<logger>[^/)]+)/)?(?<pid>\d+)[^)]*\))?: ${MESSAGE}`,
    sample: "[2026-03-02 10:00:05.000 +0000] ERROR (shop/7): could not save\n    code: 7",
    level: "error",
  },
  {
    name: "NestJS",
    pattern: line`\[Nest\] (?<pid>\d+) +- (?<time>[\d/]+, [\d:]+\s[AP]M) +${LEVEL} \[(?<logger>[^\]]+)\] ${MESSAGE}`,
    sample: "[Nest] 7  - 03/02/2026, 10:00:05 AM   ERROR [Cart] could not save",
    level: "error",
  },
  // PHP, Ruby and Rust
  {
    name: "PHP's error log",
    pattern: line`\[(?<time>\d\d-\w{3}-\d{4} [\d:]+ [^\]]+)\] (?:PHP (?<level>\w+(?: fatal)?)(?: error)?:  )?${MESSAGE}`,
    levels: { Parse: "fatal", Deprecated: "warn", "Recoverable fatal": "error" },
    joins: (text) => /^\[[^\]]+\] PHP (?:Stack trace:| +\d+\. )/.test(text),
    sample: "[02-Mar-2026 10:00:05 UTC] PHP Fatal error:  Uncaught Exception: boom in a.php:1\nStack trace:\n#0 a.php(1): f()\n#1 {main}",
    level: "fatal",
  },
  {
    name: "Monolog",
    isPlain: true,
    pattern: line`\[${TIME}\] (?<channel>[\w-]+)\.${LEVEL}: (?<message>.*?)(?: (?:(?<json>\{".*\})|\[\]) \[\])?$`,
    sample: '[2026-03-02T10:00:05.000000+00:00] shop.ERROR: could not save {"order":7} []',
    level: "error",
  },
  {
    name: "Ruby's Logger",
    isPlain: true,
    pattern: line`[A-Z], \[${TIME} #(?<pid>\d+)\] +${LEVEL} -- (?<logger>[^:]+)?: (?:\[(?<request_id>[\da-f-]{32,36})\] +)?${MESSAGE}`,
    sample: "E, [2026-03-02T10:00:05.000000 #26] ERROR -- : invalid value (ArgumentError)\na.rb:1:in `Integer'",
    level: "error",
  },
  {
    name: "env_logger or tracing",
    isPlain: true,
    pattern: line`(?:\[${TIME} +${LEVEL} +(?<logger>[\w:]+)\]|${TIME} +${LEVEL} (?<logger>\w+(?:::\w+)+):) ${MESSAGE}`,
    sample: "[2026-03-02T10:00:05Z WARN  shop::cart] slow save",
    level: "warn",
  },
  // Operating systems
  {
    name: "auditd",
    pattern: line`(?:node=(?<host>\S+) )?type=(?<type>\S+) msg=audit\((?<time>\d+\.\d+):(?<serial>\d+)\): ?(?<prefix>.*?)(?:msg='(?<message>[^']*)'.*)?$`,
    sample: "type=USER_AUTH msg=audit(1772445605.000:412): pid=12 uid=0 msg='op=PAM:authentication acct=\"ann\" res=success'",
    level: null,
  },
  {
    name: "macOS's log show",
    isPlain: true,
    pattern: line`${TIME} (?:0x[\da-f]+ +(?<level>Default|Info|Debug|Error|Fault|Activity) +0x[\da-f]+ +(?<pid>\d+) +\d+ +(?<app>[^:]+):
      |(?<level>Df|I|Db|E|F|A) +(?<app>[^[]+)\[(?<pid>\d+):[\da-f]+\]) ${MESSAGE}`,
    levels: { Default: "info", Df: "info", Activity: "info", A: "info", Db: "debug", Fault: "fatal" },
    sample: "2026-03-02 10:00:05.000000+0000 0x1a2d     Fault       0x0                  321    0    cloudd: Missing entitlement",
    level: "fatal",
  },
];
