# Where gh's jq differs from jaq's. The environment is empty, and nothing reaches the process.
def env: {};
def input_filename: null;
def inputs: empty;
def input: error("no more inputs");
def stderr: .;
def debug: .;
def debug(message): .;
def halt: error("halt");
def halt_error: error;
def halt_error($code): error;
def localtime: gmtime;
def strflocaltime($format): strftime($format);

def join($separator):
  reduce (.[] | if . == null then "" else tostring end) as $part
    (null; if . == null then $part else . + $separator + $part end) // "";
def from_entries:
  reduce .[] as $entry ({};
    . + {($entry | .key // .Key // .name // .Name | tostring): ($entry | if has("value") then .value else .Value end)});
def with_entries(f): to_entries | map(f) | from_entries;
def leaf_paths: paths(scalars);
def toarray: if type == "array" then . else [.] end;
def IN(candidates): any(candidates == .; .);
def IN(source; candidates): any(source == candidates; .);
def INDEX(rows; key): reduce rows as $row ({}; . + {($row | key | tostring): $row});
def INDEX(key): INDEX(.[]; key);

def _cells(escape):
  if type != "array" then error("cannot be applied to: \(type) (\(tojson))") end
  | map(if type == "string" then escape elif type == "array" or type == "object" then error("invalid row: \(tojson)") end);
def _swap($old; $new): . / $old | join($new);
def @tsv: _cells(_swap("\\"; "\\\\") | _swap("\t"; "\\t") | _swap("\n"; "\\n") | _swap("\r"; "\\r")) | join("\t");
def @csv: _cells("\"" + _swap("\""; "\"\"") + "\"") | join(",");

def _at($index):
  if type == "string" then .[$index:][:1]
  elif type == "object" then error("expected an array but got: object")
  else .[$index] end;
def _slice(f): if . != null then f end;
