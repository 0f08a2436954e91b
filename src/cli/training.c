/* What the training file tells about the model. */
#include "cli/data.h"
#include "trees/objective.h"
#include "trees/params_text.h"

static lin_status choose_objective(const cli_data *data, lin_tree_params *params, lin_error *err)
{
    bool binary = !data->pass.has_other_labels,
         grouped = cli_store_count(&data->store, CLI_GROUP) > 0;
    bool text = cli_schema_of_data(data).classes->categorical, counted = params->loss.classes > 1;
    const char *name = counted || (text && !binary) ? "multi:softprob"
                       : binary                     ? "binary:logistic"
                                                    : "reg:squarederror";
    cli_note("the objective is %s, since %s%s", name,
             counted  ? "num_class is given"
             : text   ? "the labels are text"
             : binary ? "the labels are 0 or 1"
                      : "the labels are numbers",
             grouped ? "; objective=rank:ndcg ranks within the groups" : "");
    return lin_tree_params_set(params, "objective", name, err);
}

static lin_status check_classes(const cli_data *data, lin_tree_params *params, lin_error *err)
{
    const lin_column *classes = cli_schema_of_data(data).classes;
    lin_loss *loss = &params->loss;
    size_t count = classes->category_count;
    if (count < 2)
        return lin_fail(err, LIN_ERR_FORMAT, "the labels of %s are all of one class", data->path);
    if (cli_is_multiclass(loss->objective) && loss->classes == 0) loss->classes = (int)count;
    if (!cli_is_binary(loss->objective) && !cli_is_multiclass(loss->objective))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the labels of %s are text, but %s needs numbers",
                        data->path, lin_objective_name(loss->objective));
    int taken = cli_is_binary(loss->objective) ? 2 : loss->classes;
    if ((size_t)taken != count)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the labels of %s are text with %zu classes, but %s is set for %d",
                        data->path, count, lin_objective_name(loss->objective), taken);
    if (cli_is_binary(loss->objective))
        cli_note("the model gives the probability of '%s' against '%s'", classes->categories[1],
                 classes->categories[0]);
    else
        cli_note("there are %zu classes, from '%s' to '%s'", count, classes->categories[0],
                 classes->categories[count - 1]);
    return LIN_OK;
}

lin_status cli_settle_objective(const cli_data *data, lin_tree_params *params, lin_error *err)
{
    if (!lin_tree_params_has_objective(params)) LIN_TRY(choose_objective(data, params, err));
    return cli_schema_of_data(data).classes->categorical ? check_classes(data, params, err)
                                                         : LIN_OK;
}

lin_status cli_save_trained(const cli_data *data, lin_model *model, lin_error *err)
{
    cli_schema schema = cli_schema_of_data(data);
    const char *unused = schema.unused;
    if (schema.classes->categorical) LIN_TRY(cli_set_classes(model, schema.classes, err));
    if (schema.dates) LIN_TRY(lin_model_set_attribute(model, CLI_DATES, schema.dates, err));
    if (data->missing)
        LIN_TRY(lin_model_set_attribute(model, LIN_MISSING_ATTRIBUTE, data->missing, err));
    if (unused && strcmp(unused, "0") != 0)
        LIN_TRY(lin_model_set_attribute(model, CLI_UNUSED, unused, err));
    return cli_save_model(data->engine, data->command, model, err);
}
