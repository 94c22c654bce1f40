# The ratios of times as SVG: a bar for each peer, from 1x on a logarithmic axis.
# There is no background, so each colour has to show on both white and black.
include "figures";

def width: 860;
def pitch: 16;
def plot: {left: 260, right: 800, top: 92};
def colour: {text: "#737c88", faster: "#2f81d9", slower: "#d4691e"};

def text($x; $y; $attributes): "<text x=\"\($x)\" y=\"\($y)\"\($attributes)>\(@html)</text>";
def box($x; $y; $width; $height; $fill):
    "<rect x=\"\($x)\" y=\"\($y)\" width=\"\($width)\" height=\"\($height)\" fill=\"\($fill)\"/>";

# The chart's lines: each row's name, then its peers. Comparisons with ourselves are left out.
def entries:
    [
        .rows[] | select(.unit == "ns" and (.name | startswith("Growth") | not))
        | [.contenders[] | select(.ratio and (.name | startswith("fabosd") | not))] as $peers
        | select($peers != [])
        | {heading: .name}, $peers[]
    ];

def least: .target // empty | rtrimstr("x") | tonumber;

# $span holds the logarithms at the two ends of the axis.
def place($span):
    plot.left + (log10 - $span[0]) / ($span[1] - $span[0]) * (plot.right - plot.left) | round;

def bar($span; $y):
    (1 | place($span)) as $one
    | (.ratio | place($span)) as $tip
    | [least | place($span)] as $marks
    | (.name | text(plot.left - 12; $y; " text-anchor=\"end\"")),
      box([$one, $tip] | min; $y - 10; [($tip - $one | fabs), 2] | max; 11;
          if .ratio >= 1 then colour.faster else colour.slower end),
      ($marks[] | box(. - 1; $y - 12; 2; 15; colour.text)),
      ((.ratio | times) + (if .verdict == "missed" then ", target missed" else "" end)
       | text([$one, $tip] + $marks | max + 6; $y; ""));

def grid($span; $y):
    range($span[0] | ceil; ($span[1] | floor) + 1) | pow(10; .) | place($span)
    | "<path d=\"M\(.) \($y - 12)v\(pitch)\" stroke=\"\(colour.text)\" opacity=\"0.3\"/>";

def axis($span; $y):
    range($span[0] | ceil; ($span[1] | floor) + 1) | pow(10; .) | place($span) as $x
    | times | text($x; $y; " text-anchor=\"middle\"");

def legend:
    box(8; 33; 18; 11; colour.faster), ("fabosd is faster" | text(32; 43; "")),
    box(148; 33; 18; 11; colour.slower), ("fabosd is slower" | text(172; 43; "")),
    box(296; 31; 2; 15; colour.text), ("target" | text(304; 43; ""));

def chart:
    entries as $entries
    | ([0.5, 10, ($entries[] | (.ratio // empty), least)] | [min, max] | map(log10)) as $span
    | (plot.top + ($entries | length) * pitch) as $bottom
    | "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 \(width) \($bottom + 44)\""
      + " width=\"\(width)\" font-family=\"sans-serif\" font-size=\"12\" fill=\"\(colour.text)\">",
      ("Each peer's time divided by fabosd's" | text(8; 20; " font-size=\"16\" font-weight=\"bold\"")),
      legend,
      axis($span; plot.top - 20, $bottom + 4),
      (
          $entries | to_entries[] | (plot.top + .key * pitch) as $y | .value
          | if .heading then .heading | text(8; $y; " font-weight=\"bold\"")
            else grid($span; $y), bar($span; $y)
            end
      ),
      ("scripts/bench, \(.date): \(hardware)" | text(8; $bottom + 32; "")),
      "</svg>";
