package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/plan"
)

func init() {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Find the best way to get some files from a .cm model, and run it",
		Long: `A model lists the ways to get each file, one to a line:

  inputs; outputs; command # labels

Oriel picks the cheapest set of commands. When one fails, it takes another way.`,
		Example: "  oriel plan show --cm study.cm -o report.html\n  oriel plan run --cm study.cm -o report.html",
	}
	cmd.AddCommand(newPlanShowCommand(), newPlanRunCommand())
	rootCommand.AddCommand(cmd)
}

// planFlags are the flags that pose a problem.
type planFlags struct {
	model, criterion            string
	goals, defines, includePath []string
	budget                      time.Duration
}

func addPlanFlags(cmd *cobra.Command) *planFlags {
	f, flags := &planFlags{}, cmd.Flags()
	flags.StringVar(&f.model, "cm", "", "the model `FILE`")
	flags.StringArrayVarP(&f.goals, "output", "o", nil, "a wanted `VARIABLE`, named as in the model; repeat it, or use commas, for several")
	flags.StringVarP(&f.criterion, "core", "c", string(plan.ByTime), "the `CRITERION` to minimise: time or memory")
	flags.StringArrayVarP(&f.defines, "define", "D", nil, "`NAME=value`, which wins over the model's #define")
	flags.StringArrayVarP(&f.includePath, "include", "I", nil, "a `FOLDER` to search for included models")
	flags.DurationVar(&f.budget, "budget", plan.DefaultBudget, "the `TIME` to search before settling for the best plan so far")
	return f
}

func (f *planFlags) problem() (plan.Problem, error) {
	problem := plan.Problem{Criterion: plan.Criterion(f.criterion), Budget: f.budget}
	goals := strings.FieldsFunc(strings.Join(f.goals, ","), func(r rune) bool { return r == ',' })
	goals = slices.DeleteFunc(goals, func(goal string) bool { return strings.TrimSpace(goal) == "" })
	switch {
	case f.model == "" || len(goals) == 0:
		return problem, fault.Inputf("name the model and what you want from it: --cm MODEL.cm -o VARIABLE")
	case problem.Criterion != plan.ByTime && problem.Criterion != plan.ByMemory:
		return problem, fault.Inputf("unknown criterion %q; -c takes time or memory (the limit on cores is plan run's --cores)", f.criterion)
	case f.budget <= 0:
		return problem, fault.Inputf("--budget must be more than 0, such as 30s")
	}
	options := plan.Options{Defines: map[string]string{}, IncludePath: f.includePath}
	for _, define := range f.defines {
		name, value, ok := strings.Cut(define, "=")
		if !ok || name == "" {
			return problem, fault.Inputf("-D takes NAME=value, not %q", define)
		}
		options.Defines[name] = value
	}
	var err error
	if problem.Model, err = plan.Load(f.model, options); err != nil {
		return problem, err
	}
	for _, goal := range goals {
		problem.Goals = append(problem.Goals, problem.Model.Variable(goal))
	}
	return problem, nil
}

// plannedOperation is an operation in JSON. Variables are named as in the model.
type plannedOperation struct {
	Inputs  []string      `json:"inputs"`
	Outputs []string      `json:"outputs"`
	Command string        `json:"command"`
	Exec    plan.Executor `json:"exec"`
	Cores   int           `json:"cores"`
	Host    string        `json:"host,omitempty"`
	Time    float64       `json:"time"`
	Memory  float64       `json:"memory"`
	Source  string        `json:"source"`
}

func describeOperation(op *plan.Operation) plannedOperation {
	return plannedOperation{op.Inputs, op.Outputs, op.Command, op.Exec, op.Cores, op.Host, op.Time, op.Memory, op.At.Absolute()}
}

func countOperations(n int) string {
	if n == 1 {
		return "1 operation"
	}
	return fmt.Sprintf("%d operations", n)
}
