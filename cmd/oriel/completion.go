package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/slurm"
)

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that lets a shell complete commands, flags, fields and job ids",
		Long: `Print the script that lets a shell complete commands, flags, fields and job ids.

'make install' installs these scripts. The one for bash needs the package bash-completion.`,
		Example: `  source <(oriel completion bash)
  oriel completion fish > oriel.fish    # for ~/.config/fish/completions`,
		Args:      arguments("the shell"),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(os.Stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(os.Stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(os.Stdout, true)
			}
			return fault.Inputf("unknown shell %q; choose bash, zsh or fish", args[0])
		},
	}
}

// complete says how the shell completes a flag's value.
func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, with); err != nil {
		panic(err) // the flag does not exist
	}
}

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func filesEndingIn(extension string) cobra.CompletionFunc {
	return cobra.FixedCompletions([]string{extension}, cobra.ShellCompDirectiveFilterFileExt)
}

// headerOf describes the data file that the command line names, or nothing if that cannot be read.
func headerOf(files, selected []string) dataset.Header {
	series, err := formats.OpenChoice(files[:min(len(files), 1)], formats.Raw{}, dataset.Choice{Select: selected})
	if err != nil {
		return dataset.Header{}
	}
	return series.Header
}

// fieldsOfFile offers the arrays of what is selected, or else of all that the file holds.
func fieldsOfFile(cmd *cobra.Command, files []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	h := headerOf(files, selected(cmd))
	for i := range h.Arrays {
		names = append(names, h.FieldName(i))
	}
	for _, item := range h.Contents {
		for _, name := range item.Arrays {
			if !item.Chosen && len(selected(cmd)) == 0 && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return printable(name) != name }), cobra.ShellCompDirectiveNoFileComp
}

func contentsOfFile(_ *cobra.Command, files []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, item := range headerOf(files, nil).Contents {
		if printable(item.Name) == item.Name {
			names = append(names, cobra.CompletionWithDesc(item.Name, printable(item.About)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func queuedJobs(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	jobs, _ := slurm.List(cmd.Context()) // without Slurm there is nothing to offer
	for _, job := range jobs {
		if !job.Ended() {
			ids = append(ids, cobra.CompletionWithDesc(job.ID, printable(job.Name)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
