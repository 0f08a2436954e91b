/* lacking.c: SystemDS's other builtins. Those that only steer its runtime do nothing. The names of
 * the rest are here so that a call of one is not taken for a misspelling. */
#include "dml/builtins.h"

#include <string.h>

/* Each name is followed by a space. */
static const char native[] =
    "autoDiff einsum federated paramserv quantize_compress range sql tensor ";

static const char scripted[] =
    "abstain adasyn alsCG alsDS alsTopkPredict ampute apply_pipeline arima autoencoder_2layer "
    "bandit bivar components cooccurrenceMatrix cor correctTypos correctTyposApply cox cspline "
    "csplineCG csplineDS dbscan dbscanApply dedup deepWalk denialConstraints differenceStatistics "
    "discoverFD dist dmv ema executePipeline f1Score fdr FDR ffPredict ffTrain fit_pipeline "
    "fixInvalidLengths fixInvalidLengthsApply flattenQuantile frameSort frequencyEncode "
    "frequencyEncodeApply garch gaussianClassifier getAccuracy glove gmm gmmPredict gnmf "
    "hospitalResidencyMatch hyperband img_brightness img_brightness_linearized img_crop "
    "img_crop_linearized img_cutout img_cutout_linearized img_invert img_invert_linearized "
    "img_mirror img_mirror_linearized img_posterize img_posterize_linearized img_rotate "
    "img_rotate_linearized img_sample_pairing img_sample_pairing_linearized img_shear "
    "img_shear_linearized img_transform img_transform_linearized img_translate "
    "img_translate_linearized impurityMeasures imputeByFD imputeByFDApply imputeByKNN "
    "imputeByMean imputeByMeanApply imputeByMedian imputeByMedianApply imputeByMode "
    "imputeByModeApply incSliceLine independentSubnetTrain intersect km knn knnbf knnGraph lasso "
    "lenetPredict lenetTrain lmPredictStats logSumExp mae mape matrixProfile mcc mdedup mice "
    "miceApply mse msmape na_locf naiveBayes naiveBayesPredict nrmse outlier outlierByArima "
    "outlierByIQR outlierByIQRApply outlierBySd outlierBySdApply pageRank ppca psnr "
    "quantizeByCluster raGroupby raJoin raSelection rmse scaleMinMax scaleRobust scaleRobustApply "
    "selectByVarThresh ses setdiff shapExplainer sherlock sherlockPredict shortestPath skewness "
    "slicefinder sliceLine sliceLineDebug sliceLineExtract smape smote softmax splitBalanced "
    "sqrtMatrix stableMarriage statsNA stratstats symmetricDifference tomeklink topk_cleaning "
    "tSNE underSampling union univar vectorToCsv wer winsorize winsorizeApply WoE WoEApply "
    "xgboostPredict ";

bool dml_is_lacking(const char *name)
{
    return lin_is_among(native, name) || lin_is_among(scripted, name);
}

lin_status dml_refuse_lacking(const char *name, lin_error *err)
{
    static const char *const features[][2] = {{"federated", "federated execution"},
                                              {"paramserv", "the parameter server"},
                                              {"quantize_compress", "compression"},
                                              {"sql", "access to databases"},
                                              {"tensor", "tensors"}};
    for (size_t i = 0; i < LIN_COUNT(features); i++)
        if (strcmp(name, features[i][0]) == 0)
            return lin_fail(err, LIN_ERR_UNSUPPORTED,
                            "SystemDS's builtin %s is not supported\nLineal leaves out %s.", name,
                            features[i][1]);
    if (lin_is_among(native, name))
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "SystemDS's builtin %s is not supported", name);
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "SystemDS's builtin %s was not found\n%s", name,
                    "It is written in DML: give --builtin-path the folder of SystemDS's scripts.");
}

/* ---- Hints to SystemDS's runtime ----------------------------------------------------------- */

static const dml_signature value_and_options = {.parameters = {DML_NEEDS("x", DML_ANY)},
                                                .further = DML_FURTHER_ANY};
static const dml_signature compress_signature = {
    .parameters = {DML_NEEDS("x", DML_ANY)}, .further = DML_FURTHER_ANY, .results = 2};
static const dml_signature options_alone = {.further = DML_FURTHER_ANY, .no_result = true};

static lin_status pass_on(dml_machine *m, const dml_invocation *in)
{
    if (in->given[0]) dml_push_copy(m, in->given[0]);
    return LIN_OK;
}

/* With a second result it rounds the cells to bins, so passing them on would be wrong. */
static lin_status leave_uncompressed(dml_machine *m, const dml_invocation *in)
{
    if (in->call->wanted > 1)
        return lin_fail(m->err, LIN_ERR_UNSUPPORTED,
                        "SystemDS's compression by bins is not supported");
    dml_push_copy(m, in->given[0]);
    dml_push(m, dml_nothing());
    return LIN_OK;
}

const dml_builtin dml_idle_builtins[] = {
    {"compress", &compress_signature, .run = leave_uncompressed, .doc = "Does nothing."},
    {"decompress", &value_and_options, .run = pass_on, .doc = "Does nothing."},
    {"local", &value_and_options, .run = pass_on, .doc = "Does nothing."},
    {"evict", &options_alone, .run = pass_on, .doc = "Does nothing."},
    {0},
};
