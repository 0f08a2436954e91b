/* The features that are dates, between a sheet's columns and a model's attribute. */
#include "cli/data.h"

#include "base/number.h"

/* Takes an item such as 3=2024-01-31. */
static bool plan_feature(cli_data *data, lin_span item)
{
    const char *equals = memchr(item.begin, '=', lin_span_length(item));
    int64_t feature;
    lin_date origin;
    if (!equals || !lin_parse_integer(item.begin, equals, &feature) || feature < 0 ||
        (size_t)feature >= data->feature_columns.count ||
        !lin_parse_date((lin_span){equals + 1, item.end}, &origin) ||
        origin.day_first != origin.month_first || data->features[feature].categorical)
        return false;
    lin_sheet_column *plan = &data->plan[data->feature_columns.items[feature]];
    plan->type = LIN_COLUMN_DATES;
    plan->dates = (lin_date_reading){.has_origin = true, .origin = origin.day_first};
    plan->advice = "The model was trained with dates in this column.";
    return true;
}

lin_status cli_plan_dates(cli_data *data, lin_error *err)
{
    for (const char *list = data->schema ? data->schema->dates : NULL; list && *list;) {
        lin_span item = {list, strchrnul(list, ',')};
        if (!plan_feature(data, item))
            return lin_fail(err, LIN_ERR_FORMAT,
                            "%s in the model's " CLI_DATES " is not a numeric feature and a date",
                            lin_quote(item).text);
        list = item.end + (*item.end != '\0');
    }
    return LIN_OK;
}

lin_status cli_record_dates(cli_data *data, lin_error *err)
{
    static const char *const orders[] = {[LIN_ORDER_UNKNOWN] = "",
                                         [LIN_DAY_FIRST] = " with the day first",
                                         [LIN_MONTH_FIRST] = " with the month first"};
    for (size_t k = 0; !data->schema && k < data->feature_columns.count; k++) {
        int64_t j = data->feature_columns.items[k];
        const lin_sheet_column *plan = &data->plan[j];
        if (!plan->is_dates) continue;
        lin_excerpt origin = lin_format_day(plan->dates.origin);
        lin_text_printf(&data->dates, "%s%zu=%s", data->dates.length ? "," : "", k, origin.text);
        cli_note("%s has dates%s, read as days since %s; --categorical keeps them as text",
                 lin_sheet_title(&data->sheet, j).text,
                 orders[data->sheet.style.date_order ? LIN_ORDER_UNKNOWN : plan->dates.order],
                 origin.text);
    }
    return lin_text_status(&data->dates, err);
}
