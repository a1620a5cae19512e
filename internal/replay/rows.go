package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/internal/args"
	"tabproof/internal/sheet"
	"tabproof/verify"
)

// titleColumns name a row in the reports, whether or not a flow uses them.
var titleColumns = []string{"case", "test", "testcase", "scenario", "description"}

// row is what one flow takes from one row of the data file.
type row struct {
	number int
	// place is the file and the line.
	place string
	// title is a cell that tells the row from the others, and is no secret.
	title string
	// values and secrets go by parameter. secrets has those of the values that any flow calls sensitive.
	values, secrets map[string]string
}

// rowsFor returns the data file's rows as m takes them, or none if it uses no column.
func rowsFor(m *member, flows []*member, s Selection) (rows []*row) {
	if s.Data == nil {
		return nil
	}
	sensitive, takers := map[string]bool{}, map[string][]string{} // both by column
	for _, other := range flows {
		for _, p := range other.parameters {
			column := s.Data.Column(p.Name)
			sensitive[column] = sensitive[column] || p.Sensitive
			if _, overridden := s.Params[p.Name]; other == m && column != "" && !overridden {
				takers[column] = append(takers[column], p.Name)
			}
		}
	}
	if len(takers) == 0 {
		return nil
	}
	// A column that this flow does not use is no title, since nothing says whether it is a secret.
	titles := slices.DeleteFunc(slices.Clone(s.Data.Columns), func(column string) bool {
		return sensitive[column] || takers[column] == nil && !isTitle(column)
	})
	for _, from := range s.Data.Rows {
		r := &row{number: from.Number, place: fmt.Sprintf("%s: line %d", s.Data.File, from.Line), values: map[string]string{}, secrets: map[string]string{}}
		for _, column := range titles {
			if cell := oneLine(from.Cells[column]); cell != "" && (r.title == "" || takers[column] == nil) {
				r.title = cell
			}
		}
		for column, cell := range from.Cells {
			for _, name := range takers[column] {
				if r.values[name] = cell; sensitive[column] {
					r.secrets[name] = cell
				}
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// rememberSecrets has a row's sensitive values masked, even in a flow that does not call them so. It is
// called again for each try, since the guard keeps fewer values than a long file has. from may be nil.
func (r *Runner) rememberSecrets(from *row) {
	if from != nil {
		for _, secret := range from.secrets {
			r.Guard.Remember(secret)
		}
	}
}

func isTitle(column string) bool { return slices.Contains(titleColumns, sheet.Key(column)) }

// show gives the row as reports have it: its values, what follows the flow's name, and a line of evidence.
func (r *row) show(mask func(string) string) (values map[string]string, title, line string) {
	const maxTitle, maxValue = 40, 200
	values, line = map[string]string{}, r.place+":"
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		if values[name] = verify.Masked; r.secrets[name] == "" {
			values[name] = verify.Clip(mask(r.values[name]), maxValue)
		}
		line += fmt.Sprintf(" %s=%q", name, values[name])
	}
	if r.title == "" {
		return values, fmt.Sprintf(" [row %d]", r.number), line
	}
	return values, fmt.Sprintf(" [row %d: %s]", r.number, verify.Clip(mask(r.title), maxTitle)), line
}

// spareColumns lists the columns that are no parameter and no title. data may be nil.
func spareColumns(data *sheet.Sheet, parameters []string) []string {
	if data == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(data.Columns), func(column string) bool {
		return isTitle(column) || slices.ContainsFunc(parameters, func(name string) bool { return sheet.Key(name) == sheet.Key(column) })
	})
}

// checkColumns refuses a data file whose header does not fit the flows.
func (r *Runner) checkColumns(flows []*member, s Selection) error {
	if s.Data == nil {
		return nil
	}
	fault := func(format string, values ...any) error {
		return verify.Errorf(verify.BadArgument, "%s: line %d: %s", s.Data.File, s.Data.Line, fmt.Sprintf(format, values...))
	}
	names := parameterNames(flows)
	spare := spareColumns(s.Data, names)
	var faults []error
	var told []string
	for _, m := range flows {
		for _, p := range m.parameters {
			if _, given := s.Params[p.Name]; given || s.Data.Column(p.Name) != "" || slices.Contains(told, p.Name) {
				continue
			}
			// With a default for EMAIL, every row under "emial" would run with that, and pass.
			slip := slices.IndexFunc(spare, func(column string) bool { return args.Misspelt(sheet.Key(column), sheet.Key(p.Name)) })
			switch {
			case slip >= 0:
				faults = append(faults, fault("no flow uses the column %.40q, and %s uses ${%s}, which has none; rename the column, or remove it", spare[slip], m.entry.Label(), p.Name))
			case r.lacks(s, p):
				faults = append(faults, fault("there is no column %s, which %s needs; add it to the header, or give --param %[1]s=VALUE", p.Name, m.entry.Label()))
			default:
				continue
			}
			told = append(told, p.Name)
		}
	}
	if len(faults) == 0 && !slices.ContainsFunc(names, func(name string) bool { return s.Data.Column(name) != "" }) {
		// The columns are not quoted: if the header was forgotten they are values, such as a password.
		return fault("no flow uses any of these columns; the header must name parameters, and the flows have %s", cmp.Or(strings.Join(names, ", "), "none"))
	}
	return errors.Join(faults...)
}
