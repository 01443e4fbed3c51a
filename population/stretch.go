package population

import (
	"slices"

	"github.com/assaybench/assay/scoring"
)

// A stretch is the code of a module that lies between two of its functions, or before or after
// them all. Were a module one site, adding an import would change a table a thousand lines away.

// placeEdits settles which copy of a repeated line a push edited, by the functions that lie between the copies.
// It never makes an edit longer, so a function that moves past module code does not change that code.
func placeEdits(before, after *unit) {
	if len(before.edited)+len(after.edited) == 0 {
		return
	}
	oldLines, oldPlaces := before.amongFunctions()
	newLines, newPlaces := after.amongFunctions()
	removed, added := diffLines(oldLines, newLines)
	if removed, added = codeAt(oldPlaces, removed), codeAt(newPlaces, added); len(removed) <= len(before.edited) {
		before.edited, after.edited = removed, added
	}
}

// notCode is the place of a line that stands for a function.
const notCode = -1

// amongFunctions returns the module's code with a line for each of its functions, and each line's place in the code.
func (u *unit) amongFunctions() (lines []string, places []int) {
	next := 0
	for stretch := range len(u.children) + 1 {
		for ; next < len(u.code) && u.stretches[next] == stretch; next++ {
			lines, places = append(lines, u.code[next]), append(places, next)
		}
		if stretch < len(u.children) {
			lines, places = append(lines, blanked+u.children[stretch].name), append(places, notCode)
		}
	}
	return lines, places
}

func codeAt(places, lines []int) []int {
	var code []int
	for _, line := range lines {
		if places[line] != notCode {
			code = append(code, places[line])
		}
	}
	return code
}

// changedStretches returns the lines of each stretch in which a push added, altered or removed code.
// The module must have code.
func (u *unit) changedStretches() []scoring.Lines {
	var changed []int
	for _, i := range u.edited {
		changed = append(changed, u.stretches[i])
	}
	nearest := u.stretches[0]
	if u.twin != nil && len(u.twin.edited) > 0 {
		// What only the twin has belongs to the stretches that share a line with its own.
		editedThere := map[int]bool{}
		for _, j := range u.twin.edited {
			editedThere[u.twin.stretches[j]] = true
		}
		here, there := u.unedited(), u.twin.unedited()
		for k, j := range there {
			if editedThere[u.twin.stretches[j]] {
				changed = append(changed, u.stretches[here[k]])
			}
			if j < u.twin.edited[0] {
				nearest = u.stretches[here[k]]
			}
		}
	}
	if len(changed) == 0 { // Only whole stretches differ, and this side has none of them.
		changed = []int{nearest}
	}
	var ranges []scoring.Lines
	for _, stretch := range sortedSet(changed) {
		ranges = appendLines(ranges, u.linesOf(stretch))
	}
	return ranges
}

// unedited indexes the code that the twin also has, in the order that both have it.
func (u *unit) unedited() []int {
	var kept []int
	for i := range u.code {
		if _, edited := slices.BinarySearch(u.edited, i); !edited {
			kept = append(kept, i)
		}
	}
	return kept
}

// linesOf returns a stretch that has code, with any line that its code shares with a function.
func (u *unit) linesOf(stretch int) scoring.Lines {
	lines := u.extent
	first, _ := slices.BinarySearch(u.stretches, stretch)
	next, _ := slices.BinarySearch(u.stretches, stretch+1)
	if stretch > 0 {
		lines.Start = min(u.children[stretch-1].extent.End+1, u.numbers[first])
	}
	if stretch < len(u.children) {
		lines.End = max(u.children[stretch].extent.Start-1, u.numbers[next-1])
	}
	return lines
}

// narrowed returns a site that holds only the ranges, which ascend and do not touch.
func narrowed(site scoring.Site, ranges []scoring.Lines) scoring.Site {
	site.StartLine, site.EndLine = ranges[0].Start, ranges[len(ranges)-1].End
	for i, lines := range ranges[1:] {
		site.Except = append(site.Except, scoring.Lines{Start: ranges[i].End + 1, End: lines.Start - 1})
	}
	return site
}
